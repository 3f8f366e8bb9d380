# A simulated clinic in one file, for a first study. Every margin and effect is a round guess.
seed: 1
people: 2000
stages:
  - variables:
      race: {levels: [White, Black, Hispanic], counts: [50, 30, 20]}
      male: {share: 0.47}
      age: {quantiles: [40, 52, 60, 68, 79]}
      smoker: {score: -0.02 * age + 0.2 * male, share: 0.18}
      diabetes: {score: 0.025 * age + 0.3 * (race <> 'White')::int, share: 0.18}
      sbp: {score: 0.04 * age + 0.3 * diabetes, mean_sd: [130, 18], limits: [90, 200]}
      bp_treatment: {score: 0.03 * age + 0.015 * sbp + 0.5 * diabetes, share: 0.4}
      hdl: {score: -0.9 * male - 0.3 * diabetes, mean_sd: [1.35, 0.37], limits: [0.55, 2.55], digits: 2}
      cholesterol: {score: 0.4 * hdl, mean_sd: [5.2, 0.95], limits: [3.4, 8.2], digits: 2}
      hazard: >-
        0.06 * age + 0.4 * male + 0.012 * sbp + 0.2 * bp_treatment + 0.15 * cholesterol - 0.4 * hdl
        + 0.6 * smoker + 0.6 * diabetes + 0.3 * (race = 'Black')::int
      vendor_score: {score: 2 * hazard, quartiles: [0.06, 0.12, 0.2], limits: [0.005, 0.9], digits: 3}
      to_last_contact: {quantiles: [100, 3300, 3900, 4200, 4500]}
      to_death: {score: 0.09 * age + 0.4 * male + 0.7 * smoker, events: 220, within: to_last_contact, shape: 1.4}
      to_event: {score: hazard, events: 260, within: "least(to_death, to_last_contact)", shape: 1.1}
      days: least(to_event, to_death, to_last_contact)

identifier: {MRN: "right(concat('000000', (37 * person)::int), 7)"}
tables:
  patients.csv:
    columns:
      sampling_weight: case race when 'White' then 2 else 1 end   # The smaller groups are oversampled.
      Age: age
      Gender: case when male then 'M' else 'F' end
      Race: race
      TC: cholesterol   # mmol/L
      HDL: hdl   # mmol/L
      SBP: sbp
      BP_meds: bp_treatment
      Smoker: smoker
      Diabetes: diabetes
      Score: vendor_score
      fu_days: days
      outcome: case days when to_event then 1 when to_death then 2 else 0 end
