# The coefficients of `presence` are the logarithms of the odds ratios beside them.
format: 1
label: Calcium score update by age and sex
citation: Pletcher MJ et al. Circulation 2013;128:1076, Table 2, model 2; relative risks from Detrano 2008
outcome: Coronary heart disease
horizon: 10
verification: >-
  Inferred. The printed slopes of the amount (0.96 and 1.04) are a misprint. These slopes, and the last digits of
  the odds ratio for age, were fitted to Table 3, so matching its 40 cells is no independent check.
inputs:
  age: {range: [45, 84]}
  sex: {}
  pretest_risk: {}
  cac: {}
formula:
  form: updated
  marker: cac
  cut_points: [100, 300]
  relative_risks: [1, 3.61, 7.73, 9.67]
  years: 10
  usual_pretest: atp3_diabetes
  presence:
    form: logistic
    intercept: -6.439981
    coefficients:
      age / 10: 0.95697192 # 2.6038
      sex = 'male': 1.04027671 # 2.83
  extent:
    intercept: -0.4340681
    residual_sd: 1.701683
    coefficients:
      age / 10: 0.655
      sex = 'male': 0.722
