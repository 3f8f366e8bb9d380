# The coefficients of `presence` are the logarithms of the odds ratios beside them.
format: 1
label: Calcium score update by pretest risk alone
citation: Pletcher MJ et al. Circulation 2013;128:1076, Table 2, model 1; relative risks from Detrano 2008
outcome: Coronary heart disease
horizon: 10
verification: >-
  High. It gives all 32 cells of Table 3. Its slopes are for the ATP III risk, and may not suit another pretest risk.
inputs:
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
    intercept: -0.9649322
    coefficients:
      pretest_risk / 0.05: 0.58778666 # 1.8
  extent:
    intercept: 3.645373
    residual_sd: 1.747866
    coefficients:
      pretest_risk / 0.05: 0.28
