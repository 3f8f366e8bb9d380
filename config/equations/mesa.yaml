# MESA's Asian participants were Chinese Americans.
format: 1
label: MESA risk score
citation: McClelland RL et al. J Am Coll Cardiol 2015;66:1643. doi:10.1016/j.jacc.2015.08.035
outcome: Myocardial infarction, resuscitated cardiac arrest, coronary death, or revascularization with angina
horizon: 10
verification: High. Three public implementations give the same coefficients; one test patient matches.
inputs:
  age: {range: [45, 84]}
  sex: {}
  race: {levels: [black, white, hispanic, asian]}
  total_cholesterol: {}
  hdl: {}
  sbp: {}
  bp_treatment: {}
  lipid_treatment: {}
  smoker: {}
  diabetes: {}
  family_history: {}
  cac: {}
formula:
  where: coalesce(hdl < total_cholesterol, true)
  form: cox
  baseline_survival: 0.99833
  coefficients:
    age: 0.0172
    sex = 'male': 0.4079
    race = 'asian': -0.3475
    race = 'black': 0.0353
    race = 'hispanic': -0.0222
    diabetes: 0.3892
    smoker: 0.3717
    total_cholesterol: 0.0043
    hdl: -0.0114
    lipid_treatment: 0.1206
    sbp: 0.0066
    bp_treatment: 0.2278
    family_history: 0.3239
    ln(cac + 1): 0.2743
