# Each group's risk is multiplied by its ratio of strokes to all atherosclerotic events.
format: 1
label: Pooled Cohort Equations for stroke
citation: Goff DC et al. Circulation 2014;129(25 Suppl 2):S49, scaled to stroke by Hong C et al. JAMA 2023
outcome: First stroke
horizon: 10
verification: >-
  Medium. The multipliers come from the public code of Hong 2023 and agree with the footnote to its Table 3,
  where 0.30 is misprinted as Black women's and belongs to White men.
inputs:
  age: {range: [40, 79]}
  sex: {}
  race: {}
  total_cholesterol: {range: [130, 320]}
  hdl: {range: [20, 100]}
  sbp: {range: [90, 200]}
  bp_treatment: {}
  smoker: {}
  diabetes: {}
formula:
  form: adjusted
  base: pce
  adjustment:
    form: strata
    strata:
      - {where: race = 'black' and sex = 'female', form: expression, risk: 0.57116 * _base_risk}
      - {where: race <> 'black' and sex = 'female', form: expression, risk: 0.47437 * _base_risk}
      - {where: race = 'black' and sex = 'male', form: expression, risk: 0.43108 * _base_risk}
      - {where: race <> 'black' and sex = 'male', form: expression, risk: 0.29985 * _base_risk}
