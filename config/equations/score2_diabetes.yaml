format: 1
label: SCORE2-Diabetes
citation: SCORE2-Diabetes working group and ESC Cardiovascular Risk Collaboration. Eur Heart J 2023;44:2544
outcome: Cardiovascular death, myocardial infarction or stroke
horizon: 10
verification: >-
  High. The coefficients are those of the R package RiskScorescvd, which credits the paper for its test values.
  Those for two people of each sex in all four regions match.
inputs:
  age: {range: [40, 69]}
  sex: {}
  smoker: {}
  sbp: {}
  total_cholesterol: {}
  hdl: {}
  diabetes: {range: [1, 1]}
  age_at_diabetes: {range: [0, null]}  # in years, at diagnosis
  hba1c: {}
  egfr: {}
  region: {levels: [low, moderate, high, very_high]}
formula:
  form: adjusted
  where: coalesce(hdl < total_cholesterol, true) and age_at_diabetes < age + 1
  base:
    form: strata
    define:
      years: (age - 60) / 5
      pressure: (sbp - 120) / 20
      total: total_cholesterol / 38.67 - 6
      high_density: (hdl / 38.67 - 1.3) / 0.5
      glycated: ((hba1c - 2.152) / 0.09148 - 31) / 9.34  # from % to mmol/mol
      kidney: (ln(egfr) - 4.5) / 0.15
    strata:
      - where: sex = 'male'
        form: cox
        baseline_survival: 0.9605
        coefficients:
          years: 0.5368
          smoker: 0.4774
          pressure: 0.1322
          total: 0.1102
          high_density: -0.1087
          diabetes: 0.6457
          years * smoker: -0.0672
          years * pressure: -0.0268
          years * total: -0.0181
          years * high_density: 0.0095
          years * diabetes: -0.0983
          diabetes * (age_at_diabetes - 50) / 5: -0.0998
          glycated: 0.0955
          kidney: -0.0591
          kidney^2: 0.0058
          years * glycated: -0.0134
          years * kidney: 0.0115
      - where: sex = 'female'
        form: cox
        baseline_survival: 0.9776
        coefficients:
          years: 0.6624
          smoker: 0.6139
          pressure: 0.1421
          total: 0.1127
          high_density: -0.1568
          diabetes: 0.8096
          years * smoker: -0.1122
          years * pressure: -0.0167
          years * total: -0.0200
          years * high_density: 0.0186
          years * diabetes: -0.1272
          diabetes * (age_at_diabetes - 50) / 5: -0.1180
          glycated: 0.1173
          kidney: -0.0640
          kidney^2: 0.0062
          years * glycated: -0.0196
          years * kidney: 0.0169
  adjustment:
    form: strata
    strata:
      - where: sex = 'male'
        form: strata
        strata:
          - {where: region = 'low', form: expression, risk: 1 - exp(-exp(-0.569857 + 0.747593 * _base_cloglog))}
          - {where: region = 'moderate', form: expression, risk: 1 - exp(-exp(-0.156481 + 0.800869 * _base_cloglog))}
          - {where: region = 'high', form: expression, risk: 1 - exp(-exp(0.320717 + 0.936004 * _base_cloglog))}
          - {where: region = 'very_high', form: expression, risk: 1 - exp(-exp(0.583578 + 0.829368 * _base_cloglog))}
      - where: sex = 'female'
        form: strata
        strata:
          - {where: region = 'low', form: expression, risk: 1 - exp(-exp(-0.737966 + 0.701868 * _base_cloglog))}
          - {where: region = 'moderate', form: expression, risk: 1 - exp(-exp(-0.314269 + 0.770149 * _base_cloglog))}
          - {where: region = 'high', form: expression, risk: 1 - exp(-exp(0.570963 + 0.936893 * _base_cloglog))}
          - {where: region = 'very_high', form: expression, risk: 1 - exp(-exp(0.941177 + 0.832923 * _base_cloglog))}
