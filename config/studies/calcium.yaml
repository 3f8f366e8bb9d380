# Pletcher 2013: what calcium score to expect in a person, and what each score then means for their risk.
title: Interpreting the coronary calcium score
cohorts:
  mesa: mesa
variables:
  pretest_risk: {equation: atp3_diabetes}
  age_group: {sql: age, cut: [55, 65, 75]}
eligibility:
  - label: Cholesterol, blood pressure, diabetes and smoking known
    keep: (total_cholesterol + hdl + sbp + diabetes + smoker) is not null
outcome: coronary_calcium
horizon: 0
design: {kind: cross_validation, folds: 10}
imputation: {method: training}

models:
  model1:
    label: Pretest risk only
    kind: logistic
    predictors: [{term: pretest_risk / 0.05, label: "Pretest risk, per 5%"}]
  model2:
    label: Age and sex
    kind: logistic
    predictors: [&age {term: age / 10, label: "Age, per 10 years"}, sex]
  model3:
    label: All risk factors
    kind: logistic
    predictors: &model3
      - *age
      - {term: "concat(race, ' ', sex)", label: Race and sex, reference: white female}
      - &cholesterol {term: total_cholesterol / 10, label: "Total cholesterol, per 10 mg/dL"}
      - &hdl {term: hdl / 10, label: "HDL cholesterol, per 10 mg/dL"}
      - smoker
      - diabetes
      - &sbp {term: sbp / 10, label: "Systolic blood pressure, per 10 mmHg"}
      - bp_treatment
    interactions: &treated_pressure [&pressure [bp_treatment, sbp / 10]]
  race_free:
    label: All but race
    kind: logistic
    predictors: [*age, sex, *cholesterol, *hdl, smoker, diabetes, *sbp, bp_treatment]
    interactions: *treated_pressure
  searched: # In the paper, this search chose model 3.
    label: Chosen by search
    kind: logistic
    predictors: &separately
      [*age, sex, {term: race, reference: white}, *cholesterol, *hdl, smoker, diabetes, *sbp, bp_treatment]
    search: {interactions: 2, squares: true}
  # The paper stratifies by letting one variable interact with every other predictor.
  by_race: {label: Stratified by race, kind: logistic, predictors: *separately, interactions: [[race, all], *pressure]}
  by_diabetes:
    {label: Stratified by diabetes, kind: logistic, predictors: *model3, interactions: [[diabetes, all], *pressure]}
  by_sex: {label: Stratified by sex, kind: logistic, predictors: *separately, interactions: [[sex, all], *pressure]}

marker:
  variable: cac
  risk_of: Coronary heart disease
  update: {cut_points: [100, 300], relative_risks: [1, 3.61, 7.73, 9.67], years: 10, usual_pretest: atp3_diabetes}
  calculator: model3
  examples:
    model1:
      published: calcium_pretest_only
      columns: [pretest_risk]
      people: [[0.025], [0.05], [0.075], [0.1], [0.125], [0.15], [0.175], [0.2]]
    model2:
      published: calcium_age_sex
      columns: [age, sex]
      people:
        [[45, female], [55, female], [65, female], [75, female], [85, female],
         [45, male], [55, male], [65, male], [75, male], [85, male]]
    model3:
      published: calcium
      columns: [age, sex, race, sbp, bp_treatment, total_cholesterol, hdl, smoker, diabetes]
      people:
        - [45, male, white, 120, 0, 160, 60, 0, 0]
        - [65, female, asian, 110, 0, 160, 80, 0, 0]
        - [45, female, hispanic, 150, 0, 210, 40, 1, 0]
        - [60, male, white, 120, 0, 150, 65, 0, 0]
        - [45, female, black, 145, 1, 240, 45, 1, 0] # Table 3's HDL of 40 is a misprint; Table 4 has 45.
        - [55, male, hispanic, 140, 1, 220, 50, 0, 0]
        - [75, male, white, 120, 0, 170, 80, 0, 0]
        - [45, female, asian, 155, 1, 250, 40, 1, 0]
        - [75, male, black, 130, 0, 180, 55, 0, 0]
        - [55, female, hispanic, 160, 1, 260, 40, 1, 0]
        - [80, male, white, 130, 1, 210, 60, 0, 0]

main_model: model3
reference_model: model3
comparisons: [{without: race_free, with: model3, variable: race}]
subgroups: [[race], [sex], [race, sex], [age_group, sex]]
reference_groups: {race: white}
labels: {coronary_calcium: any coronary calcium, race=asian: Chinese, age_group: Age, in_dbgap_extract: In the dbGaP extract}
published:
  values: calcium
  citation: Pletcher et al. (Circulation 2013)
  headline:
    People in the study: {table: Results, metric: n}
    C statistic for any calcium: {metric: cross_validated_c, estimate: "0.789"}
