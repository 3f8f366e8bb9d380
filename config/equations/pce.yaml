# People who are not Black get the White equations.
format: 1
label: Pooled Cohort Equations
citation: Goff DC et al. Circulation 2014;129(25 Suppl 2):S49
outcome: First myocardial infarction, coronary death or stroke
horizon: 10
verification: >-
  High. The coefficients, at the precision of the guideline's table, agree with four public implementations.
  Calculators that carry more digits can differ by a few tenths of a percentage point.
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
  strata:
    - where: race <> 'black' and sex = 'female'
      form: cox
      baseline_survival: 0.9665
      mean: -29.18
      coefficients:
        ln(age): -29.799
        ln(age)^2: 4.884
        ln(total_cholesterol): 13.54
        ln(age) * ln(total_cholesterol): -3.114
        ln(hdl): -13.578
        ln(age) * ln(hdl): 3.149
        ln(sbp) * bp_treatment: 2.019
        ln(sbp) * (1 - bp_treatment): 1.957
        smoker: 7.574
        ln(age) * smoker: -1.665
        diabetes: 0.661
    - where: race = 'black' and sex = 'female'
      form: cox
      baseline_survival: 0.9533
      mean: 86.61
      coefficients:
        ln(age): 17.114
        ln(total_cholesterol): 0.94
        ln(hdl): -18.92
        ln(age) * ln(hdl): 4.475
        ln(sbp) * bp_treatment: 29.291
        ln(age) * ln(sbp) * bp_treatment: -6.432
        ln(sbp) * (1 - bp_treatment): 27.82
        ln(age) * ln(sbp) * (1 - bp_treatment): -6.087
        smoker: 0.691
        diabetes: 0.874
    - where: race <> 'black' and sex = 'male'
      form: cox
      baseline_survival: 0.9144
      mean: 61.18
      coefficients:
        ln(age): 12.344
        ln(total_cholesterol): 11.853
        ln(age) * ln(total_cholesterol): -2.664
        ln(hdl): -7.99
        ln(age) * ln(hdl): 1.769
        ln(sbp) * bp_treatment: 1.797
        ln(sbp) * (1 - bp_treatment): 1.764
        smoker: 7.837
        ln(age) * smoker: -1.795
        diabetes: 0.658
    - where: race = 'black' and sex = 'male'
      form: cox
      baseline_survival: 0.8954
      mean: 19.54
      coefficients:
        ln(age): 2.469
        ln(total_cholesterol): 0.302
        ln(hdl): -0.307
        ln(sbp) * bp_treatment: 1.916
        ln(sbp) * (1 - bp_treatment): 1.809
        smoker: 0.549
        diabetes: 0.645
