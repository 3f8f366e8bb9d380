# Real data: Muntner et al., Hypertension 2024;81:1976, from CDC's files. The definitions are those of the authors' code.
title: The Pooled Cohort Equations and PREVENT by blood pressure, in US adults
cohorts:
  nhanes:
    extends: nhanes
    use_cycles: [2013-2014, 2015-2016, 2017-2020]
    weight: {sql: exam_weight / 3} # The paper counts the three cycles equally.
    helpers:
      systolic: {mean: [pressure.BPXSY1, pressure.BPXSY2, pressure.BPXSY3, pressure.BPXSY4]}
      diastolic: {mean: [pressure.BPXDI1, pressure.BPXDI2, pressure.BPXDI3, pressure.BPXDI4], missing: 0}
    variables:
      # The paper puts the oscillometric readings of 2017-2020 on the scale of the mercury ones.
      sbp: {sql: systolic + 1.5 * (cycle = '2017')}
      dbp: {sql: diastolic - 1.3 * (cycle = '2017')}
      diabetes: {sql: "hba1c >= 6.5 or (glucose.DIQ010 = 1 and diabetes_treatment)", if_missing: no}
      statin: {sql: lists_a_statin, if_missing: no}
      prior_cvd: # The paper keeps one person with coronary disease who was unsure about an infarction.
        sql: >-
          1 in (conditions.MCQ160B, conditions.MCQ160E, conditions.MCQ160F)
          or (conditions.MCQ160C = 1 and conditions.MCQ160E is not null)
        if_missing: no
variables:
  pressure: >-
    case when bp_treatment then 'treated' when sbp >= 140 or dbp >= 90 then 'stage_2'
    when sbp >= 130 or dbp >= 80 then 'stage_1' when sbp >= 120 then 'elevated' else 'normal' end
  age_under_60: case when age < 60 then age end
eligibility:
  - {label: Aged 30 to 79, keep: age between 30 and 79}
  - {label: "No reported heart failure, coronary disease or stroke", keep: prior_cvd = 0}
  - {label: Blood pressure measured, keep: sbp is not null and dbp is not null}
  - {label: Treatment for blood pressure known, keep: bp_treatment is not null}
  - label: Other inputs and body mass index known
    keep: total_cholesterol + hdl + smoker + bmi + egfr is not null
  - label: Inputs within PREVENT's ranges
    keep: >-
      total_cholesterol between 130 and 320 and hdl between 20 and 100 and sbp between 90 and 200
      and egfr between 15 and 140 and coalesce(hba1c between 3 and 15, true) and coalesce(uacr <= 25000, true)
imputation: {method: none}

models:
  pce: {kind: equation, equation: pce, label: Pooled Cohort Equations}
  prevent: {kind: equation, equation: prevent_ascvd, label: PREVENT}
  prevent_cvd: {kind: equation, equation: prevent_cvd, label: PREVENT total CVD}
  prevent_30y: {kind: equation, equation: prevent_cvd_30y, use: {age: age_under_60}, label: PREVENT 30-year CVD}
main_model: prevent
comparisons: [{model: prevent, versus: pce}, {model: prevent_cvd, versus: pce}]
subgroups: [[pressure], [pressure, sex], [pressure, race]]
treat_if: {pce: risk >= 0.1, prevent: risk >= 0.1, prevent_cvd: risk >= 0.1}
risk_categories: [0.05, 0.1, 0.15]
min_cell: 1
labels:
  pressure: Blood pressure
  pressure=normal: Normal pressure
  pressure=elevated: Elevated pressure
  pressure=stage_1: Stage 1 hypertension
  pressure=stage_2: Stage 2 hypertension
  pressure=treated: Taking pressure drugs
  age_under_60: Age, if under 60
  family_history: Relative with heart attack or angina before 50
notes:
  - Treated here means a 10-year risk of 10% or more, whatever the pressure. Totals leave out people with a missing input.
  - As in the paper, the Pooled Cohort Equations are extrapolated below age 40, and 30-year risks are for those under 60.
  - The data are from CDC's National Center for Health Statistics, which does not endorse this analysis.
published:
  values: nhanes_pressure
  citation: Muntner et al. (Hypertension 2024)
  headline:
    People in the study: {level: Inputs within PREVENT's ranges}
    Mean risk in stage 1 hypertension, by the Pooled Cohort Equations:
      {subgroup: pressure=stage_1, model: pce, metric: expected}
    Mean risk in stage 1 hypertension, by PREVENT: {subgroup: pressure=stage_1, model: prevent, metric: expected}
    Share in stage 1 at 10% or more by the Pooled Cohort Equations alone:
      {subgroup: pressure=stage_1, model: prevent, metric: no_longer_flagged}
