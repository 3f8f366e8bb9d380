# Zinzuwadia et al., JAMA Cardiology 2024: PREVENT adapted to one health system's records.
title: Tailoring PREVENT to a local population
cohorts:
  health_records: health_records
variables:
  low_egfr: egfr < 60
eligibility:
  - {label: Aged 55 to 78, keep: age between 55 and 78}
  - {label: Alive at the index date, keep: alive_at_index = 1}
  - {label: Seen after the index date, keep: seen_after_index = 1}
  - {label: No earlier event, keep: prior_cvd = 0}
  - {label: PREVENT's measurements on record, keep: (total_cholesterol + hdl + sbp + egfr) is not null}
  - {label: Record complete enough, keep: completeness >= 0.6}
outcome: ascvd
horizon: 10
design: {kind: split, train: 0.5, tune: 0.1, test: 0.4}
departures: {competing_as_censoring: true, fewer_degrees_of_freedom: true}
imputation: {method: training}
censoring: marginal
calibration_tests: true

# The paper brings each score's mean to the test set's event rate, and fits the slope there too. For your
# own data, leave out `fit_on: scored`, and use the boosted model without the recalibration around it.
models:
  prevent: {kind: equation, equation: prevent_ascvd, label: PREVENT}
  prevent_mean: {kind: recalibrated, model: prevent, fit_on: scored, label: "PREVENT, mean adjusted"}
  prevent_slope: {kind: recalibrated, model: prevent, method: slope, fit_on: scored, label: "PREVENT, slope adjusted"}
  prevent_adapted:
    label: PREVENT, adapted
    kind: recalibrated
    fit_on: scored
    model: {kind: boosted, model: prevent, predictors: [age, sex], increasing: [age]}
  prevent_unconstrained:
    label: PREVENT, adapted without constraints
    kind: recalibrated
    fit_on: scored
    model: {kind: boosted, model: prevent, predictors: [age, sex], monotone: false}
  pce: {kind: equation, equation: pce, label: Pooled Cohort Equations}
  pce_slope:
    {kind: recalibrated, model: pce, method: slope, fit_on: scored, label: "Pooled Cohort Equations, slope adjusted"}
  pce_adapted:
    label: Pooled Cohort Equations, adapted
    kind: recalibrated
    fit_on: scored
    model: {kind: boosted, model: pce, predictors: [age, sex, race], increasing: [age]}

main_model: prevent_adapted
comparisons: [{model: prevent_adapted, versus: prevent}]
subgroups: [[sex], [race], [obesity], [diabetes], [statin], [low_egfr]]
describe_after_baseline: [later_statin]
reference_groups: {race: white}
thresholds: [0.075]
risk_categories: [0.05, 0.075, 0.2]
risk_chart:
  rows: {age: [75, 65, 55], sbp: [170, 150, 130, 110]}
  columns: {sex: [female, male], smoker: [0, 1], total_cholesterol: [160, 200, 240, 280]}
  fixed: {hdl: 60, egfr: 70, diabetes: 0, bp_treatment: 0, statin: 0, race: white}
labels:
  ascvd: atherosclerotic cardiovascular disease
  later_statin: First statin after the index date
  low_egfr: eGFR under 60
  low_egfr=no: eGFR 60 or more
published:
  values: local_prevent
  citation: Zinzuwadia et al. (JAMA Cardiology 2024)
  headline:
    C-index of PREVENT: {subgroup: all, model: prevent, metric: harrell_c}
    C-index once adapted: {subgroup: all, model: prevent_adapted, metric: harrell_c}
    Calibration statistic once adapted: {subgroup: all, model: prevent_adapted, metric: greenwood_nam_dagostino}
    Patients moved across 7.5%: {subgroup: all, metric: n_reclassified}
