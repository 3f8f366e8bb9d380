# Hong et al., JAMA 2023: stroke risk models across race, sex and age.
title: Stroke risk models across race, sex and age
cohorts:
  framingham: framingham
  aric: aric
  mesa: mesa
  regards: regards
variables:
  age_group: {sql: age, cut: [60]}
  # As published, the REGARDS equation gets that cohort's self-reports, which the other cohorts lack.
  reported_af: coalesce(self_reported_af, atrial_fibrillation)
  reported_diabetes: coalesce(self_reported_diabetes, diabetes)
  reported_hypertension: coalesce(self_reported_hypertension, bp_treatment)
  reported_mi: coalesce(self_reported_mi, prior_mi)
eligibility:
  - {label: In the dbGaP extract, keep: in_dbgap_extract = 1, cohorts: [mesa]}
  - {label: Aged 45 or older, keep: age >= 45}
  - {label: Black or White, keep: "race in ('black', 'white')"}
  - {label: No earlier stroke or TIA, keep: prior_stroke = 0}
outcome: stroke
horizon: 10
design: {kind: external, train: [framingham, aric, mesa], test: [regards]}

departures: {competing_as_censoring: true, predictors_after_baseline: true}
censoring: marginal
imputation:
  method: term_means
  by: [cohort, exam, race, sex]
  fill: {values: {general_health: good}, where: cohort = 'framingham' and exam = 'exam_3'}

models:
  pce: {kind: equation, equation: pce_stroke, label: Pooled Cohort Equations}
  framingham: {kind: equation, equation: framingham_stroke, label: Framingham Stroke}
  regards:
    label: REGARDS self-report
    kind: equation
    equation: regards_stroke
    use:
      atrial_fibrillation: reported_af
      diabetes: reported_diabetes
      bp_treatment: reported_hypertension
      prior_mi: reported_mi
  pce_recalibrated:
    label: Pooled Cohort Equations, recalibrated
    kind: recalibrated
    model: {kind: equation, equation: pce}
    by: [race, sex]
  framingham_recalibrated:
    label: Framingham Stroke, recalibrated
    kind: recalibrated
    model: framingham
    by: [sex]
  regards_recalibrated: # The authors' programs give this one the harmonized inputs, and not the self-reports.
    label: REGARDS, measured inputs, recalibrated
    kind: recalibrated
    model: {kind: equation, equation: regards_stroke}
  coxnet:
    label: Elastic-net Cox
    kind: coxnet
    predictors: &predictors
      [age, sex, race, education, general_health, smoker, prior_mi, prior_cvd, atrial_fibrillation, diabetes,
       total_cholesterol, hdl, sbp, bp_treatment]
    tune_by: concordance
    tuning_share: 0.3
    max_follow_up: 12
  forest:
    label: Random survival forest
    kind: forest
    min_leaf: 75
    predictors: *predictors
    trees: [50, 100, 200]
    tuning_share: 0.3
    max_follow_up: 12

comparisons:
  - {model: framingham, versus: pce}
  - {model: regards, versus: pce}
  - {model: coxnet, versus: pce}
  - {model: forest, versus: pce}
subgroups: [[race, sex], [race, age_group], [race, sex, age_group]]
reference_groups: {race: white, sex: female, age_group: under 60}
thresholds: [0.05]
risk_categories: [0.025, 0.05, 0.1]
extra_metrics: [oe_ratio_debray]
labels:
  age_group: Age
  in_dbgap_extract: In the dbGaP extract
  self_reported_af: Self-reported atrial fibrillation
  self_reported_mi: Self-reported myocardial infarction
  reported_af: Atrial fibrillation, by self-report where asked
  reported_diabetes: Diabetes, by self-report where asked
  reported_hypertension: Hypertension, by self-report where asked
  reported_mi: Prior myocardial infarction, by self-report where asked
notes:
  - As in the authors' programs, the published REGARDS equation reads that cohort's self-reports of atrial fibrillation,
    diabetes, hypertension and infarction, but the recalibrated one reads the harmonized variables, which also use ECGs,
    glucose and treatment. The two therefore differ by more than recalibration, and rank people differently.
published:
  values: stroke
  citation: Hong et al. (JAMA 2023)
  headline:
    C-index of the REGARDS equation: {table: Results, subgroup: all, model: regards, metric: uno_c}
    Its C-index in Black women: {table: Results, subgroup: "race=black,sex=female", model: regards, metric: uno_c}
    Its C-index in White women: {table: Results, subgroup: "race=white,sex=female", model: regards, metric: uno_c}
    Its ratio of observed to expected risk: {population: all, subgroup: all, model: regards, metric: oe_ratio}
