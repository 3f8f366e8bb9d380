# Hong's question under the sound defaults: death competes, nothing measured after baseline is a predictor, missing
# inputs are drawn given the others, and censoring may depend on risk. Each cohort is held out in turn, so REGARDS is
# still validated as in the paper.
extends: stroke
title: "Stroke risk models revisited: why they differ between groups, and what repairs them"
design: {kind: leave_one_cohort_out}
departures: null
imputation: null
censoring: null
extra_metrics: null
published: null

models:
  pce: inherit
  framingham: inherit
  regards: inherit
  prevent: {kind: equation, equation: prevent_stroke, label: PREVENT stroke}
  coxnet:
    label: Elastic-net Cox
    kind: coxnet
    predictors: &predictors
      [age, sex, race, education, general_health, smoker, prior_mi, prior_cvd, atrial_fibrillation, diabetes,
       total_cholesterol, hdl, sbp, bp_treatment]
    tune_by: concordance
    max_follow_up: 12
  forest:
    label: Random survival forest
    kind: forest
    predictors: *predictors
    max_follow_up: 12

subgroups: [[race, sex], [race, age_group]]
case_mix: true
repairs: {model: pce, by: [race, sex]}
notes:
  - MESA asked about general health only after baseline, and some exams of ARIC and Framingham did not ask at baseline
    either, so the models that use it leave those out.
