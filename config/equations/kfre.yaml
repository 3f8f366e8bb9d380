format: 2
label: Kidney Failure Risk Equation
citation: Tangri N et al. JAMA 2011;305:1553, with the regional baselines of JAMA 2016;315:164
outcome: Kidney failure treated by dialysis or a transplant
horizon: 5
verification: >-
  Medium. The four-variable equation comes from the Python package kfre alone, whose example outside North America
  matches at 2 and 5 years.
inputs:
  age: {range: [18, null]}  # for adults
  sex: {}
  egfr: {range: [null, 60]}
  uacr: {}
  region: {levels: [north_america, elsewhere]}
formula:
  form: strata
  strata:
    - where: region = 'north_america'
      form: cox
      baseline_survival: 0.9240
      coefficients: &terms
        age / 10 - 7.036: -0.2201
        (sex = 'male')::int - 0.5642: 0.2467
        egfr / 5 - 7.222: -0.5567
        ln(uacr) - 5.137: 0.4510
    - {where: region = 'elsewhere', form: cox, baseline_survival: 0.9365, coefficients: *terms}
other_horizons:
  2:
    form: strata
    strata:
      - {where: region = 'north_america', form: cox, baseline_survival: 0.9750, coefficients: *terms}
      - {where: region = 'elsewhere', form: cox, baseline_survival: 0.9832, coefficients: *terms}
