# Real data: Anderson et al., JAMA Intern Med 2024;184:963, from CDC's files, with the 2026 guideline's thresholds added.
title: Who is eligible for a statin by the Pooled Cohort Equations and by PREVENT, in US adults
cohorts:
  nhanes:
    extends: nhanes
    use_cycles: [2017-2020]
    variables:
      diabetes: {sql: "glucose.DIQ010 = 1 or hba1c >= 6.5 or fasting_glucose >= 126", if_missing: no}
      prior_ascvd: {sql: "1 in (conditions.MCQ160C, conditions.MCQ160E, conditions.MCQ160F)", if_missing: no}
variables:
  very_high_ldl: coalesce(ldl >= 190, false) # LDL is known only in the half who fasted.
  age_group: {sql: age, cut: [50, 60, 70]}
eligibility:
  - {label: Aged 40 to 75, keep: age between 40 and 75}
  - {label: "No reported coronary disease, infarction or stroke", keep: prior_ascvd = 0}
  - label: Inputs of both equations known
    keep: total_cholesterol + hdl + sbp + bp_treatment + statin + smoker + egfr is not null

models:
  pce: {kind: equation, equation: pce, label: Pooled Cohort Equations}
  prevent: {kind: equation, equation: prevent_ascvd, label: PREVENT}
  prevent_5: {kind: equation, equation: prevent_ascvd, label: PREVENT from 5%}
  prevent_3: {kind: equation, equation: prevent_ascvd, label: PREVENT from 3%}
treat_if:
  pce: diabetes or very_high_ldl or risk >= 0.075
  prevent: diabetes or very_high_ldl or risk >= 0.075
  # The 2026 guideline recommends a statin from 5%, and finds one reasonable from 3%. Only its thresholds are taken.
  prevent_5: diabetes or very_high_ldl or risk >= 0.05
  prevent_3: diabetes or very_high_ldl or risk >= 0.03
main_model: prevent
comparisons: [{model: prevent, versus: pce}, {model: prevent_5, versus: pce}, {model: prevent_3, versus: pce}]
subgroups: [[race], [sex], [age_group], [statin]]
reference_groups: {race: white}
risk_categories: [0.03, 0.05, 0.075, 0.1]
min_cell: 1
labels:
  age_group: Age
  very_high_ldl: LDL known to be 190 or more
  prior_ascvd: Prior coronary disease, infarction or stroke
  family_history: Relative with heart attack or angina before 50
notes:
  - The definitions of diabetes, prior disease and eligibility were chosen because they fit the paper's values, so
    agreement with it is no independent check. Totals leave out people with a missing input.
  - The data are from CDC's National Center for Health Statistics, which does not endorse this analysis.
published:
  values: nhanes_statins
  citation: Anderson et al. (JAMA Internal Medicine 2024)
  headline:
    Mean risk by the Pooled Cohort Equations: {model: pce, metric: expected}
    Mean risk by PREVENT: {model: prevent, metric: expected}
    Eligible by the Pooled Cohort Equations: {model: pce, metric: flagged_total}
    Eligible by PREVENT: {model: prevent, metric: flagged_total}
