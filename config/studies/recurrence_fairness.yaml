# Khor et al. 2023: four ways to handle race in a model of colorectal cancer recurrence.
title: Race in models of colorectal cancer recurrence
cohorts:
  colorectal: colorectal
eligibility:
  - {label: Stage I to III, keep: stage <> 'IV'}
  - {label: Not multiracial or of another race, keep: race <> 'other'}
outcome: recurrence
horizon: 3
design: {kind: cross_validation, folds: 5}
departures: {competing_as_censoring: true}
imputation: {method: training}
censoring: marginal

models:
  neutral:
    label: Race-neutral
    kind: cox
    predictors: [&age {term: age, knots: 3}, sex, stage, mucinous, nodes, t_stage, site, chemotherapy, perineural_invasion]
  sensitive:
    label: Race-sensitive
    kind: cox
    predictors: &with_race [race, *age, sex, stage, mucinous, nodes, t_stage, site, chemotherapy, perineural_invasion]
    interactions: [[race, stage]]
  interaction:
    label: Race interacts with all
    kind: cox
    predictors: *with_race
    interactions: [[race, all]]
  stratified: {kind: stratified, model: neutral, by: [race], label: Race-stratified}

comparisons:
  - {without: neutral, with: sensitive, variable: race}
  - {without: neutral, with: interaction, variable: race}
  - {without: neutral, with: stratified, variable: race}
subgroups: [[race]]
reference_groups: {race: white}
thresholds: [0.05]
extra_metrics: [linear_intercept, linear_slope]
labels: {recurrence: colorectal cancer recurrence, race=asian: "Asian, Hawaiian or Pacific Islander"}
published:
  values: recurrence_fairness
  citation: Khor et al. (2023)
  headline:
    False negatives in Hispanic patients, without race: {subgroup: race=hispanic, model: neutral, metric: fnr}
    False negatives in White patients, without race: {subgroup: race=white, model: neutral, metric: fnr}
    False negatives in Hispanic patients, with race: {subgroup: race=hispanic, model: sensitive, metric: fnr}
    False negatives in White patients, with race: {subgroup: race=white, model: sensitive, metric: fnr}
