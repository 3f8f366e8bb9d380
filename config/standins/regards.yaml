# A simulated REGARDS cohort, as SAS transport files. Dates are SAS day counts.
# Margins are those of Hong 2023, Tables 2 and 3; what they lack, and every effect, is a round guess.
seed: 2003
people: 30239
stages:
  - among: eligible
    variables:
      entry: {among: everyone, levels: [eligible, no_follow_up, tia, stroke], counts: [27032, 163, 1114, 1930]}
      eligible: entry = 'eligible'
      race_and_sex: {levels: [Black women, Black men, White women, White men], counts: [6884, 4145, 8058, 7945]}
      black: starts_with(race_and_sex, 'Black')
      male: ends_with(race_and_sex, ' men')
      age: {score: 0.12 * male - 0.14 * black + 0.4 * (1 - eligible),
            quantiles: [44.6, 52, 55.8, 58, 59.7, 61.7, 64, 66.2, 68.6, 71, 74.3, 78.5, 92]}
      visit_date: {quantiles: [15730, 17470]}   # January 2003 to October 2007
      education: {score: -0.5 * black - 0.02 * age, levels: [1, 2, 3, 4], counts: [3144, 6954, 7265, 9652], known: 27015}
      bmi: {score: 0.4 * black - 0.1 * education, quartiles: [25.0, 28.3, 32.5], limits: [15, 65], digits: 1, known: 26850}
      smoker: {score: -0.02 * age - 0.2 * education, count: 3834, known: 26925}
      diabetes: {score: 0.025 * age + 0.08 * bmi + 0.2 * male + 0.3 * black, count: 6322, known: 26956}
      sbp: {score: 0.03 * age + 0.04 * bmi + 0.3 * diabetes + 0.3 * black, quartiles: [117, 125, 137], limits: [75, 245], known: 26968}
      bp_treatment: {score: 0.03 * age + 0.015 * sbp + 0.04 * bmi + 0.5 * diabetes + 0.3 * black, count: 13282, known: 25953}
      hdl: {score: -0.9 * male - 0.06 * bmi - 0.3 * diabetes - 0.2 * smoker + 0.4 * black,
            quartiles: [40, 49, 61], limits: [12, 138], known: 25788}
      cholesterol: {score: -0.3 * male + 0.01 * hdl, quartiles: [165, 190, 217], limits: [80, 500], known: 25932}
      creatinine: {score: male + 0.02 * age + 0.3 * black, quartiles: [0.7, 0.85, 1.02], digits: 2, known: 25930}
      vascular: 0.035 * age + 0.4 * male + 0.4 * diabetes + 0.3 * smoker + 0.3 * bp_treatment - 0.01 * hdl
      history_gap: {levels: [none, cvd, both], counts: [26482, 71, 479]}
      prior_mi: {score: vascular, count: 3045, missing: history_gap = 'both'}
      prior_cvd: {score: vascular + 100 * prior_mi, count: 4311, missing: history_gap <> 'none'}
      fibrillation: {score: 0.02 * age + 0.4 * prior_cvd, count: 2102, known: 26454}
      statin: {score: 0.02 * age + 0.6 * diabetes + 0.8 * prior_cvd + 0.4 * bp_treatment, share: 0.3}
      lipid_treatment: {score: 100 * statin, share: 0.33, known: 26750}
      health:
        score: 0.03 * bmi + 0.3 * smoker + 0.5 * diabetes + 0.3 * bp_treatment + 0.5 * prior_cvd - 0.2 * education + 0.3 * black
        levels: [1, 2, 3, 4, 5]
        counts: [4591, 8557, 9436, 3642, 753]
        known: 26979
      to_last_contact: {score: -0.2 * black + 0.1 * education + 0.001 * (17470 - visit_date),
                        quantiles: [30, 2150, 3850, 4520, 4820, 5080, 5320, 5560, 6080]}
      to_death:
        score: 0.09 * age + 0.4 * male + 0.7 * smoker + 0.5 * diabetes + 0.5 * prior_cvd + 0.2 * health
        events: 6000
        within: to_last_contact
        shape: 1.4
      days_alive: case when entry = 'no_follow_up' then 0 else least(to_death, to_last_contact) end
      to_stroke:
        score: >-
          0.06 * age + 0.2 * male + 0.3 * black + 0.015 * sbp + 0.25 * bp_treatment + 0.5 * smoker + 0.5 * diabetes
          + 0.5 * fibrillation + 0.3 * prior_cvd + 0.1 * health - 0.05 * education - 0.003 * hdl
        events: 1131
        within: least(days_alive - 1, 3651)
        shape: 1.2
      stroke: to_stroke < days_alive
      fatal: {score: 0.03 * age, share: 0.12}
      died: (stroke and fatal) or to_death = days_alive
      end_date: visit_date + case when stroke and fatal then to_stroke + 1 else days_alive end

identifier: {id: 100000 + person}
tables:
  baseline_calculated_variables.xpt:
    columns:
      InHomeDate: visit_date
      Age: age
      Gender: case when male then 'M' else 'F' end
      Race: case when black then 'B' else 'W' end
      ED_Cat: "['Less than high school', 'High school graduate', 'Some college', 'College graduate and above'][education::int]"
      Gen_SR_Health: "['Excellent', 'Very good', 'Good', 'Fair', 'Poor'][health::int]"
      Smoke: case when smoker then 'Current' when not smoker then ['Never', 'Past'][(1 + person % 2)::int] end
      # Self-report misses some of what a test finds.
      Diabetes_SR: "['N', 'Y'][1 + (diabetes * sign(person % 8))::int]"
      Diab_SRMed_glu: "['N', 'Y'][1 + (diabetes * sign((person + 1) % 8))::int]"
      Afib_SR: "['N', 'Y'][1 + (fibrillation * sign(person % 12))::int]"
      Afib_ECG: "['N', 'Y'][1 + (fibrillation * (person % 6 = 0)::int)::int]"
      MI_SR: "['N', 'Y'][1 + (prior_mi * sign(person % 3))::int]"
      MI_SR_ECG: "['N', 'Y'][1 + prior_mi::int]"
      CAD_SR_ECG: "['N', 'Y'][1 + prior_cvd::int]"
      Hyper_SR: "['N', 'Y'][1 + (bp_treatment or sbp >= 155)::int]"
      Hyper_Meds_SR_now: "['N', 'Y'][1 + bp_treatment::int]"
      Stroke_SR: case when entry = 'stroke' then 'Y' when prior_cvd is not null or person % 5 > 0 then 'N' end
      TIA_SR: case when entry = 'tia' then 'Y' when entry <> 'stroke' then 'N' end
      Cholest: cholesterol
      Hdl: hdl
      SBP: sbp
      BMI: bmi
      Creatinine_serum: creatinine
      Lipidemia_SR_Meds: "['N', 'Y'][1 + lipid_treatment::int]"
      Last_fudate: end_date
  stroke_outcome.xpt:
    where: entry <> 'no_follow_up'
    columns:
      stroke19: stroke
      stroke19dt: case when stroke then visit_date + to_stroke else end_date end
      death18: died
      death18dt: end_date
  baseline_meds.xpt:
    - columns: {meds_statin: statin}
    - {where: person % 100 = 0, columns: {meds_statin: statin}}   # Some people have a second row.
