format: 1
label: Framingham Stroke
citation: Dufouil C et al. Circulation 2017;135:1145. doi:10.1161/CIRCULATIONAHA.115.021275
outcome: First stroke of any type
horizon: 10
verification: >-
  High. Four sources give the same coefficients, and four second-hand worked examples match. No example has
  smoking, diabetes, prior disease or an age of 65 or over.
inputs:
  age: {range: [55, 84]}
  sex: {}
  sbp: {}
  bp_treatment: {}
  smoker: {}
  diabetes: {}
  prior_cvd: {}
  atrial_fibrillation: {}
formula:
  form: strata
  strata:
    - where: sex = 'female'
      form: cox
      baseline_survival: 0.95911
      mean: 6.6170719
      coefficients:
        age / 10: 0.87938
        smoker: 0.51127
        prior_cvd: -0.03035
        atrial_fibrillation: 1.2072
        age >= 65: 0.39796
        diabetes * (age < 65)::int: 1.07111
        diabetes * (age >= 65)::int: 0.06565
        bp_treatment: 0.13085
        (sbp - 120) / 10 * (1 - bp_treatment): 0.11303
        (sbp - 120) / 10 * bp_treatment: 0.17234
    - where: sex = 'male'
      form: cox
      baseline_survival: 0.94451
      mean: 4.4227101
      coefficients:
        age / 10: 0.49716
        smoker: 0.47254
        prior_cvd: 0.45341
        atrial_fibrillation: 0.08064
        age >= 65: 0.45426
        diabetes * (age < 65)::int: 1.35304
        diabetes * (age >= 65)::int: 0.34385
        bp_treatment: 0.82598
        (sbp - 120) / 10 * (1 - bp_treatment): 0.27323
        (sbp - 120) / 10 * bp_treatment: 0.09793
