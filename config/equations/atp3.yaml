# The equation is for people without diabetes. Age is capped only in its product with smoking.
format: 1
label: ATP III Framingham risk
citation: NCEP Adult Treatment Panel III. JAMA 2001;285:2486; Circulation 2002;106:3143
outcome: Myocardial infarction or coronary death
horizon: 10
verification: >-
  High. The continuous equation, not the point tables. Five public implementations agree, and it reproduces
  the 11 pretest risks of Pletcher 2013.
inputs:
  age: {range: [30, 79]}
  sex: {}
  total_cholesterol: {}
  hdl: {}
  sbp: {}
  bp_treatment: {}
  smoker: {}
formula:
  where: coalesce(hdl < total_cholesterol, true)
  form: strata
  strata:
    - where: sex = 'male'
      form: cox
      baseline_survival: 0.9402
      mean: 172.300168
      coefficients:
        ln(age): 52.00961
        ln(total_cholesterol): 20.014077
        ln(hdl): -0.905964
        ln(sbp): 1.305784
        bp_treatment: 0.241549
        smoker: 12.096316
        ln(age) * ln(total_cholesterol): -4.605038
        ln(least(age, 70)) * smoker: -2.84367
        ln(age)^2: -2.93323
    - where: sex = 'female'
      form: cox
      baseline_survival: 0.98767
      mean: 146.5933061
      coefficients:
        ln(age): 31.764001
        ln(total_cholesterol): 22.465206
        ln(hdl): -1.187731
        ln(sbp): 2.552905
        bp_treatment: 0.420251
        smoker: 13.07543
        ln(age) * ln(total_cholesterol): -5.060998
        ln(least(age, 78)) * smoker: -2.996945
