format: 1
label: SCORE2-OP
citation: SCORE2-OP working group and ESC Cardiovascular Risk Collaboration. Eur Heart J 2021;42:2455
outcome: Cardiovascular death, myocardial infarction or stroke
horizon: 10
verification: >-
  Medium. The numbers are rounded as in the R package RiskScorescvd, whose test values for the low-risk region match:
  18.6% and 15.2%. The authors' Stata program has more digits, and gives 18.4% and 15.3%.
inputs:
  age: {range: [70, null]}
  sex: {}
  smoker: {}
  sbp: {}
  total_cholesterol: {}
  hdl: {}
  diabetes: {}
  region: {levels: [low, moderate, high, very_high]}
formula:
  where: coalesce(hdl < total_cholesterol, true)
  form: adjusted
  base:
    form: strata
    define:
      years: age - 73
      pressure: sbp - 150
      total: total_cholesterol / 38.67 - 6
      high_density: hdl / 38.67 - 1.4
    strata:
      - where: sex = 'male'
        form: cox
        baseline_survival: 0.7576
        mean: 0.0929
        coefficients:
          years: 0.0634
          diabetes: 0.4245
          years * diabetes: -0.0174
          smoker: 0.3524
          years * smoker: -0.0247
          pressure: 0.0094
          years * pressure: -0.0005
          total: 0.0850
          years * total: 0.0073
          high_density: -0.3564
          years * high_density: 0.0091
      - where: sex = 'female'
        form: cox
        baseline_survival: 0.8082
        mean: 0.229
        coefficients:
          years: 0.0789
          diabetes: 0.6010
          years * diabetes: -0.0107
          smoker: 0.4921
          years * smoker: -0.0255
          pressure: 0.0102
          years * pressure: -0.0004
          total: 0.0605
          years * total: -0.0009
          high_density: -0.3040
          years * high_density: 0.0154
  adjustment:
    form: strata
    strata:
      - where: sex = 'male'
        form: strata
        strata:
          - {where: region = 'low', form: expression, risk: 1 - exp(-exp(-0.34 + 1.19 * _base_cloglog))}
          - {where: region = 'moderate', form: expression, risk: 1 - exp(-exp(0.01 + 1.25 * _base_cloglog))}
          - {where: region = 'high', form: expression, risk: 1 - exp(-exp(0.08 + 1.15 * _base_cloglog))}
          - {where: region = 'very_high', form: expression, risk: 1 - exp(-exp(0.05 + 0.70 * _base_cloglog))}
      - where: sex = 'female'
        form: strata
        strata:
          - {where: region = 'low', form: expression, risk: 1 - exp(-exp(-0.52 + 1.01 * _base_cloglog))}
          - {where: region = 'moderate', form: expression, risk: 1 - exp(-exp(-0.10 + 1.10 * _base_cloglog))}
          - {where: region = 'high', form: expression, risk: 1 - exp(-exp(0.38 + 1.09 * _base_cloglog))}
          - {where: region = 'very_high', form: expression, risk: 1 - exp(-exp(0.38 + 0.69 * _base_cloglog))}
