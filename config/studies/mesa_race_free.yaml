# "Reevaluating the Use of Race/Ethnicity in the MESA Risk Score": the score rebuilt with and without race.
title: The MESA risk score with and without race
cohorts:
  mesa: mesa
eligibility:
  - {label: Followed after the exam, keep: follow_up is not null}
  - label: Every predictor known
    keep: >-
      (age + cac + total_cholesterol + hdl + sbp + diabetes + family_history + bp_treatment + smoker + lipid_treatment)
      is not null
outcome: chd
horizon: 10
design: {kind: optimism, method: harrell, replicates: 200}
departures: {competing_as_censoring: true, fewer_degrees_of_freedom: true}
imputation: {method: training}
censoring: marginal
calibration_tests: true

models:
  with_race:
    label: With race
    kind: lasso_ridge
    max_follow_up: 10
    predictors:
      # As in the published score, White is the reference. A penalised fit depends on that choice.
      [age, sex, &race {term: race, reference: white}, &calcium "ln(cac + 1)", total_cholesterol, hdl, sbp, diabetes,
       family_history, bp_treatment, smoker, lipid_treatment]
    interactions:
      [[[age, sex, race, *calcium], all], &pressure [bp_treatment, sbp], &lipids [lipid_treatment, total_cholesterol]]
  race_free:
    label: Race-free
    kind: lasso_ridge
    max_follow_up: 10
    predictors: &race_free
      [age, sex, *calcium, total_cholesterol, hdl, sbp, diabetes, family_history, bp_treatment, smoker, lipid_treatment]
    interactions: [[[age, sex, *calcium], all], *pressure, *lipids]
  race_free_main_effects:
    label: Race-free, no interactions
    kind: lasso_ridge
    max_follow_up: 10
    predictors: *race_free
  with_race_no_cac:
    label: With race, no calcium
    kind: lasso_ridge
    max_follow_up: 10
    predictors:
      [age, sex, *race, total_cholesterol, hdl, sbp, diabetes, family_history, bp_treatment, smoker, lipid_treatment]
  race_free_no_cac:
    label: Race-free, no calcium
    kind: lasso_ridge
    max_follow_up: 10
    predictors: &no_calcium
      [age, sex, total_cholesterol, hdl, sbp, diabetes, family_history, bp_treatment, smoker, lipid_treatment]
    interactions: [[[age, sex], all], *pressure, *lipids]
  race_free_no_cac_main_effects:
    label: Race-free, no calcium, no interactions
    kind: lasso_ridge
    max_follow_up: 10
    predictors: *no_calcium
  published_2015: {kind: equation, equation: mesa, label: "MESA 2015, as published"}
  published_2015_no_cac: {kind: equation, equation: mesa_no_cac, label: "MESA 2015, no calcium, as published"}
  published_race_free: {kind: equation, equation: mesa_race_free, label: "Race-free, as published"}

main_model: race_free
comparisons:
  - {without: race_free, with: with_race, variable: race}
  - {without: race_free_no_cac, with: with_race_no_cac, variable: race}
subgroups: [[race], [sex]]
reference_groups: {race: white}
thresholds: [0.075]
risk_categories: [0.05, 0.075, 0.2]
extra_metrics: [logistic_intercept, logistic_joint_intercept, logistic_slope]
labels: {chd: coronary heart disease, race=asian: Chinese, in_dbgap_extract: In the dbGaP extract}
published:
  values: mesa_race_free
  citation: “Reevaluating the Use of Race/Ethnicity in the MESA Risk Score”
  headline:
    AUC without race: {table: Table 6, subgroup: all, model: race_free, metric: auc}
    AUC with race: {table: Table 6, subgroup: all, model: with_race, metric: auc}
    The difference in AUC: {table: Table 6, subgroup: all, versus_model: with_race, metric: auc}
