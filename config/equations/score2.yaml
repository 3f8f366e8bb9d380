# SCORE2 is for people without diabetes. Its diabetes terms served the authors' recalibration.
format: 1
label: SCORE2
citation: SCORE2 working group and ESC Cardiovascular Risk Collaboration. Eur Heart J 2021;42:2439
outcome: Cardiovascular death, myocardial infarction or stroke
horizon: 10
verification: >-
  High. The coefficients are those of the R package RiskScorescvd, which credits the paper for its test values.
  Those for both sexes in all four regions match.
inputs:
  age: {range: [40, 69]}
  sex: {}
  smoker: {}
  sbp: {}
  total_cholesterol: {}
  hdl: {}
  diabetes: {range: [0, 0], optional: true}
  region: {levels: [low, moderate, high, very_high]}
formula:
  where: coalesce(hdl < total_cholesterol, true)
  form: adjusted
  base:
    form: strata
    define:
      years: (age - 60) / 5
      pressure: (sbp - 120) / 20
      total: total_cholesterol / 38.67 - 6
      high_density: (hdl / 38.67 - 1.3) / 0.5
      diabetic: coalesce(diabetes, 0)
    strata:
      - where: sex = 'male'
        form: cox
        baseline_survival: 0.9605
        coefficients:
          years: 0.3742
          smoker: 0.6012
          pressure: 0.2777
          total: 0.1458
          high_density: -0.2698
          diabetic: 0.6457
          years * smoker: -0.0755
          years * pressure: -0.0255
          years * total: -0.0281
          years * high_density: 0.0426
          years * diabetic: -0.0983
      - where: sex = 'female'
        form: cox
        baseline_survival: 0.9776
        coefficients:
          years: 0.4648
          smoker: 0.7744
          pressure: 0.3131
          total: 0.1002
          high_density: -0.2606
          diabetic: 0.8096
          years * smoker: -0.1088
          years * pressure: -0.0277
          years * total: -0.0226
          years * high_density: 0.0613
          years * diabetic: -0.1272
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
