# Real data: CDC's National Health and Nutrition Examination Survey, linked to deaths up to 2019.
title: Cardiovascular risk equations in NHANES 2001-2010
cohorts:
  nhanes: nhanes
variables:
  age_group: {sql: age, cut: [60]}
eligibility:
  - {label: Aged 40 to 79, keep: age between 40 and 79}
  - {label: "No reported heart failure, coronary disease or stroke", keep: prior_cvd = 0}
outcome: cvd_death
horizon: 10
design: {kind: cross_validation, folds: 5} # Every death counts. `nhanes_cycles` tests travel in time.

models:
  pce: {kind: equation, equation: pce, label: Pooled Cohort Equations}
  prevent: {kind: equation, equation: prevent_ascvd, label: PREVENT}
  pce_recalibrated: {kind: recalibrated, model: pce, label: "Pooled Cohort Equations, recalibrated"}
  prevent_recalibrated: {kind: recalibrated, model: prevent, label: "PREVENT, recalibrated"}
  prevent_adapted: {kind: boosted, model: prevent, predictors: [age, sex], increasing: [age], label: "PREVENT, adapted"}
  cox:
    label: Cox
    kind: cox
    predictors: &predictors
      [age, sex, race, education, general_health, smoker, diabetes, total_cholesterol, hdl, sbp, bp_treatment,
       statin, bmi, egfr]
  coxnet: {kind: coxnet, predictors: *predictors, label: Elastic-net Cox}
  forest: {kind: forest, predictors: *predictors, label: Random survival forest}
  reference_forest:
    label: scikit-survival's forest
    kind: estimator
    class: sksurv.ensemble.RandomSurvivalForest
    parameters: {n_estimators: 100, min_samples_leaf: 20, max_samples: 0.63}
    predictors: *predictors

subgroups: [[race], [sex], [age_group]]
reference_groups: {race: white}
case_mix: {models: [pce, prevent, cox]}
repairs: {model: pce, by: [race], refit: cox}
thresholds: [0.025, 0.075]
min_cell: 1
labels:
  cvd_death: cardiovascular death
  age_group: Age
  family_history: Relative with heart attack or angina before 50
notes:
  - The outcome is cardiovascular death alone. The Pooled Cohort Equations and PREVENT also predict non-fatal events,
    so as published they over-predict here by construction.
  - The data are from CDC's National Center for Health Statistics, which does not endorse this analysis.
