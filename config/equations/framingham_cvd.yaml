format: 1
label: Framingham general CVD
citation: D'Agostino RB et al. Circulation 2008;117:743
outcome: Coronary disease, stroke or TIA, peripheral artery disease or heart failure
horizon: 10
verification: High. The coefficients are those of the R package CVrisk, and its test value and two worked examples match.
inputs:
  age: {range: [30, 74]}
  sex: {}
  total_cholesterol: {}
  hdl: {}
  sbp: {}
  bp_treatment: {}
  smoker: {}
  diabetes: {}
formula:
  where: coalesce(hdl < total_cholesterol, true)
  form: strata
  strata:
    - where: sex = 'male'
      form: cox
      baseline_survival: 0.88936
      mean: 23.9802
      coefficients:
        ln(age): 3.06117
        ln(total_cholesterol): 1.12370
        ln(hdl): -0.93263
        ln(sbp) * (1 - bp_treatment): 1.93303
        ln(sbp) * bp_treatment: 1.99881
        smoker: 0.65451
        diabetes: 0.57367
    - where: sex = 'female'
      form: cox
      baseline_survival: 0.95012
      mean: 26.1931
      coefficients:
        ln(age): 2.32888
        ln(total_cholesterol): 1.20904
        ln(hdl): -0.70833
        ln(sbp) * (1 - bp_treatment): 2.76157
        ln(sbp) * bp_treatment: 2.82263
        smoker: 0.52873
        diabetes: 0.69154
