# The coefficients of `presence` are the logarithms of the odds ratios beside them.
format: 1
label: Calcium score update
citation: Pletcher MJ et al. Circulation 2013;128:1076, Table 2, model 3; relative risks from Detrano 2008
outcome: Coronary heart disease
horizon: 10
verification: >-
  High. The printed coefficients give 78 of the 88 cells of Tables 3 and 4 to the printed digit, and the rest within
  1.4 percentage points, which their rounding explains. No example has diabetes or is an Asian man.
inputs:
  age: {range: [45, 84]}
  sex: {}
  race: {levels: [white, black, hispanic, asian]}
  total_cholesterol: {}
  hdl: {}
  sbp: {}
  bp_treatment: {}
  smoker: {}
  diabetes: {}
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
    where: coalesce(hdl < total_cholesterol, true)
    form: logistic
    intercept: -7.900618
    coefficients:
      age / 10: 0.90825856 # 2.48
      race = 'white' and sex = 'male': 1.19694819 # 3.31
      race = 'asian' and sex = 'female': -0.13926207 # 0.87
      race = 'asian' and sex = 'male': 0.65232519 # 1.92
      race = 'black' and sex = 'female': -0.57981850 # 0.56
      race = 'black' and sex = 'male': 0.14842001 # 1.16
      race = 'hispanic' and sex = 'female': -0.59783700 # 0.55
      race = 'hispanic' and sex = 'male': 0.50077529 # 1.65
      total_cholesterol / 10: 0.05543471 # 1.057
      hdl / 10: -0.11428915 # 0.892
      smoker: 0.45107562 # 1.57
      diabetes: 0.40546511 # 1.5
      sbp / 10: 0.10616020 # 1.112
      bp_treatment: 1.58923521 # 4.9
      bp_treatment * sbp / 10: -0.09211529 # 0.912
  extent:
    intercept: -1.411425
    residual_sd: 1.67148
    coefficients:
      age / 10: 0.61
      race = 'white' and sex = 'male': 0.88
      race = 'asian' and sex = 'female': -0.19
      race = 'asian' and sex = 'male': 0.33
      race = 'black' and sex = 'female': -0.18
      race = 'black' and sex = 'male': 0.3
      race = 'hispanic' and sex = 'female': -0.37
      race = 'hispanic' and sex = 'male': 0.53
      total_cholesterol / 10: 0.0088
      hdl / 10: 0.006
      smoker: 0.22
      diabetes: 0.44
      sbp / 10: 0.078
      bp_treatment: 1.15
      bp_treatment * sbp / 10: -0.065
