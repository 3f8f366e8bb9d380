# MESA's Asian participants were Chinese Americans.
format: 1
label: MESA risk score without calcium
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
formula:
  where: coalesce(hdl < total_cholesterol, true)
  form: cox
  baseline_survival: 0.99963
  coefficients:
    age: 0.0455
    sex = 'male': 0.7496
    race = 'asian': -0.5055
    race = 'black': -0.2111
    race = 'hispanic': -0.19
    diabetes: 0.5168
    smoker: 0.4732
    total_cholesterol: 0.0053
    hdl: -0.014
    lipid_treatment: 0.2473
    sbp: 0.0085
    bp_treatment: 0.3381
    family_history: 0.4522
