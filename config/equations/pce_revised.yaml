format: 1
label: Revised Pooled Cohort Equations
citation: Yadlowsky S et al. Ann Intern Med 2018;169:20, with the authors' 2019 correction
outcome: First myocardial infarction, coronary death or stroke
horizon: 10
verification: >-
  High. Reproduces the authors' corrected worked examples. The R packages PooledCohort and preventr keep the
  2018 intercepts and race terms, and give lower risks.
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
  where: coalesce(hdl < total_cholesterol, true)
  form: strata
  define:
    black: race = 'black'
  strata:
    - where: sex = 'female'
      form: logistic
      intercept: -11.938468
      coefficients:
        age: 0.106501
        black: 0.119399
        sbp^2: 0.000056
        sbp: 0.017666
        bp_treatment: 0.731678
        diabetes: 0.94397
        smoker: 1.00979
        total_cholesterol / hdl: 0.151318
        age * black: -0.00858
        sbp * bp_treatment: -0.003647
        sbp * black: 0.006208
        black * bp_treatment: 0.152968
        age * sbp: -0.000153
        black * diabetes: 0.115232
        black * smoker: -0.092231
        black * total_cholesterol / hdl: 0.070498
        black * sbp * bp_treatment: -0.000173
        black * age * sbp: -0.000094
    - where: sex = 'male'
      form: logistic
      intercept: -11.219734
      coefficients:
        age: 0.0642
        black: 0.315986
        sbp^2: -0.000061
        sbp: 0.03895
        bp_treatment: 2.055533
        diabetes: 0.842209
        smoker: 0.895589
        total_cholesterol / hdl: 0.193307
        sbp * bp_treatment: -0.014207
        sbp * black: 0.011609
        black * bp_treatment: -0.11946
        age * sbp: 0.000025
        black * diabetes: -0.077214
        black * smoker: -0.226771
        black * total_cholesterol / hdl: -0.117749
        black * sbp * bp_treatment: 0.00419
        black * age * sbp: -0.000199
