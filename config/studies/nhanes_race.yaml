# The questions of `recurrence_fairness` and `mesa_race_free`, asked of real people.
extends: nhanes
title: What including race changes, in NHANES 2001-2010
case_mix: null
repairs: null
eligibility:
  - {label: Aged 40 to 79, keep: age between 40 and 79}
  - {label: "No reported heart failure, coronary disease or stroke", keep: prior_cvd = 0}
  - {label: "Black, White or Hispanic (other groups have too few deaths for a model of their own)", keep: race <> 'other'}

models:
  neutral:
    label: Race-neutral
    kind: cox
    predictors: &neutral [age, sex, smoker, diabetes, total_cholesterol, hdl, sbp, bp_treatment]
  sensitive:
    label: Race-sensitive
    kind: cox
    predictors: &with_race [race, age, sex, smoker, diabetes, total_cholesterol, hdl, sbp, bp_treatment]
    interactions: [[race, age]]
  interaction: {kind: cox, predictors: *with_race, interactions: [[race, all]], label: Race interacts with all}
  stratified: {kind: stratified, model: neutral, by: [race], label: Race-stratified}
  race_free:
    label: Lasso then ridge, race-free
    kind: lasso_ridge
    predictors: *neutral
    interactions: [[[age, sex], all], [bp_treatment, sbp]]
  with_race:
    label: Lasso then ridge, with race
    kind: lasso_ridge
    predictors: *with_race
    interactions: [[[age, sex, race], all], [bp_treatment, sbp]]

comparisons:
  - {without: neutral, with: sensitive, variable: race}
  - {without: neutral, with: interaction, variable: race}
  - {without: neutral, with: stratified, variable: race}
  - {without: race_free, with: with_race, variable: race}
subgroups: [[race], [sex]]
thresholds: [0.025]
notes:
  - The data are from CDC's National Center for Health Statistics, which does not endorse this analysis.
