# The original asks for self-reported conditions. Treatment stands for its hypertension, as in Hong 2023.
format: 1
label: REGARDS self-report
citation: Howard G et al. Stroke 2017;48:1737, as implemented by Hong C et al. JAMA 2023
outcome: First stroke
horizon: 10
verification: >-
  Medium. One source, the public code of Hong 2023, with the baseline of its calibration program. Not
  checked against the original paper, and no worked example exists.
inputs:
  age: {range: [45, null]}
  sex: {}
  race: {levels: [black, white]}
  education: {}
  general_health: {}
  smoker: {}
  diabetes: {}
  bp_treatment: {}
  atrial_fibrillation: {}
  prior_mi: {}
formula:
  define:
    black: race = 'black'
  form: cox
  baseline_survival: 0.99985
  coefficients:
    age / 10: 0.78687
    black: 2.13064
    age / 10 * black: -0.29208
    sex = 'female': -0.28036
    atrial_fibrillation: 0.33039
    diabetes: 0.31412
    bp_treatment: 0.24689
    prior_mi: 0.40563
    smoker: 0.51806
    education = 'some_college': 0.12186
    education = 'high_school': 0.31384
    education = 'less_than_high_school': 0.13703
    general_health = 'very_good': -0.07226
    general_health = 'good': 0.09785
    general_health = 'fair': 0.18702
    general_health = 'poor': 0.63835
