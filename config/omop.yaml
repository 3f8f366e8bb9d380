# The mapping behind `{omop: FOLDER, index: ...}`, for versions 5.3 and 5.4 of the OMOP Common Data Model.
# A study changes it key by key: see docs/omop.md. `index` gives the baseline. Most concept IDs are those of
# OHDSI's validation of the Pooled Cohort Equations (ohdsi-studies/PCE). Descendants come from the site's vocabulary.
id: person_id
tables:
  person: {find: person, may_lack: [month_of_birth, day_of_birth]}
  observation_period:
    {find: observation_period, rows: many, date: observation_period_start_date, until: observation_period_end_date}
  cohort: {find: cohort, id: subject_id, rows: many, concept: cohort_definition_id}
  measurement:
    find: measurement
    rows: many
    date: measurement_date
    datetime: measurement_datetime
    concept: measurement_concept_id
    unit: unit_concept_id
    limits: {of: value_as_number, operator: operator_concept_id, below: [4171756, 4171754], above: 4172704} # <, <=, >.
    may_lack: [measurement_datetime, operator_concept_id]
  observation:
    find: observation
    rows: many
    date: observation_date
    datetime: observation_datetime
    concept: observation_concept_id
    history: {concepts: [1340204, 4214956], value: value_as_concept_id} # Since August 2022, and before.
    may_lack: [observation_datetime]
  condition_occurrence:
    find: condition_occurrence
    rows: many
    date: condition_start_date
    datetime: condition_start_datetime
    concept: condition_concept_id
    keep: coalesce(condition_status_concept_id, 0) not in (32899, 4033240) # Preliminary diagnoses.
    may_lack: [condition_start_datetime, condition_status_concept_id]
  procedure_occurrence:
    find: procedure_occurrence
    rows: many
    date: procedure_date
    datetime: procedure_datetime
    concept: procedure_concept_id
    may_lack: [procedure_datetime]
  drug_exposure:
    find: drug_exposure
    rows: many
    date: drug_exposure_start_date
    datetime: drug_exposure_start_datetime
    until: drug_exposure_end_date
    days: days_supply
    concept: drug_concept_id
    may_lack: [drug_exposure_start_datetime, days_supply]
  # Merged sources often give a person several rows. Extracts often leave the table empty, which is no sign of life.
  death:
    find: death
    rows: many
    date: death_date
    datetime: death_datetime
    concept: cause_concept_id
    may_lack: [death_datetime, cause_concept_id]
    may_be_empty: false
  visit_occurrence: {find: visit_occurrence, id: visit_occurrence_id, describes: condition_occurrence.visit_occurrence_id}
hierarchy: {find: concept_ancestor, id: ancestor_concept_id, descendant: descendant_concept_id}
concept_names: {find: concept, id: concept_id, name: concept_name}
release: {find: cdm_source, version: vocabulary_version}
# Having no record means something only while a person is observed.
observed: {table: observation_period, lookback: 365 days}

concept_sets:
  # Measurements are listed one by one: their descendants include targets and other specimens.
  sbp: [3004249, 4152194, 21492239, 3028737, 3018586]
  total_cholesterol: [3027114, 3019900, 4008265, 4198448, 37397989, 37393449, 44809580]
  hdl: [3007070, 4011133, 4101713, 3023602, 4076704, 37392562, 37392938]
  creatinine: [3016723, 3051825, 3020564, 37392176]
  hba1c: [3004410, 3003309, 3005673, 3007263, 40762352, 4197971, 4184637]
  uacr: [3001802, 3034485]
  bmi: [3038553]
  weight: [3025315]
  height: [3036277]
  # The rows that tell of smoking: three questions, "history of", and the findings of the next two sets.
  smoker:
    ids: [43054909, 40766945, 1340204]
    with_descendants: [4275495, 4298794, 903657, 42709996, 4310250, 4222303, 4144272, 4052464, 903651, 903653]
    # Other people's smoke, and smokeless tobacco. From memory: 4184633, passive smoker; 4141786, consumption unknown.
    without: &not_a_status [37017812, 37017610, 4184633, 4141786]
    needs_hierarchy: false
  smoking: {with_descendants: [4275495, 4298794, 903657, 42709996], without: *not_a_status, needs_hierarchy: false}
  not_smoking: {with_descendants: [4310250, 4222303, 4144272, 4052464, 903651, 903653], needs_hierarchy: false}

  statin: {with_descendants: [1545958, 1592180, 1549686, 1592085, 40165636, 1551860, 1510813, 1539403]}
  lipid_treatment: {with_descendants: [21601853]} # ATC class C10.
  bp_treatment:
    with_descendants:
      [904542, 907013, 932745, 942350, 956874, 970250, 974166, 978555, 991382, 1305447, 1307046, 1307863, 1308216,
       1308842, 1309068, 1309799, 1310756, 1313200, 1314002, 1314577, 1317640, 1317967, 1318137, 1318853, 1319880,
       1319998, 1322081, 1326012, 1327978, 1328165, 1331235, 1332418, 1334456, 1335471, 1338005, 1340128, 1341238,
       1341927, 1342439, 1344965, 1345858, 1346686, 1346823, 1347384, 1350489, 1351557, 1353766, 1353776, 1363053,
       1363749, 1367500, 1373225, 1373928, 1386957, 1395058, 1398937, 40226742, 40235485]

  # Of any type, but not in pregnancy. 43021173 is a history of type 2.
  diabetes: {ids: [43021173], with_descendants: [201820, 442793], without: [4058243]}
  atrial_fibrillation: {with_descendants: [313217]}
  heart_failure: {with_descendants: [316139], without: [315295]}
  mi: {with_descendants: [4329847], without: [314666]} # An old infarction is history, and no new event.
  old_mi: {with_descendants: [314666, 4163874]}
  # Ischaemic, haemorrhagic, or of no stated type. Bleeds are listed, as in OHDSI's phenotype 1087, and with the
  # concepts that ICD-10's I60 to I62 map to: the descendants of 439847 include those from injuries.
  stroke:
    ids: [372924, 375557, 441874, 439847, 376713, 432923, 4144154, 4111709, 42535426, 43530728, 43530674, 4108952,
          4111708, 4049659, 4176892, 4218781, 4319328, 4326561, 4110185, 436430,
          4110186] # The last is from memory.
    with_descendants: [381316, 443454, 4310996, 35609033, 43530727, 4148906]
    without: [379778] # Multi-infarct dementia.
  old_stroke: {with_descendants: [4077982]}
  tia: {with_descendants: [373503]}
  coronary_death: {with_descendants: [4185932, 4317150, 4132309, 321042]} # Ischaemic heart disease; sudden death.

helpers:
  # Where only the year of birth is known, the birthday is in the middle of it.
  birth_month: {from: month_of_birth, type: number, plausible: [1, 12], missing: 0, if_missing: 7}
  birth_day: {from: day_of_birth, type: number, plausible: [1, 31], missing: 0, if_missing: 1}
  birthday_to_come: {sql: "(100 * month(baseline) + day(baseline) < 100 * birth_month + birth_day)::int"}

  recorded_bmi:
    <<: &latest {table: measurement, when: before, take: last, from: value_as_number}
    concepts: bmi
    units: {9531: {times: 1}, 0: {times: 1}} # It is never given in another unit.
    missing_outside: [10, 135]
  weight_kg:
    <<: *latest
    concepts: weight
    units: {9529: {times: 1}, 8739: {times: 0.45359237}}
    missing_outside: [20, 500]
  height_cm:
    <<: *latest
    concepts: height
    units: {8582: {times: 1}, 9330: {times: 2.54}, 9326: {times: 2.54}, 9327: {times: 2.54}, 9546: {times: 100}}
    missing_outside: [100, 250]

  diagnosed_mi:
    {<<: &ever {table: condition_occurrence, when: before, take: any, history: observation}, concepts: [mi, old_mi]}
  reported_mi: {table: observation, concepts: old_mi, when: before, take: any}

  next_mi:
    {<<: &next {table: condition_occurrence, when: after, take: min, from: condition_start_date}, concepts: mi}
  next_stroke: {<<: *next, concepts: stroke}
  # At any date, so that someone who died before the index date is not followed.
  died_on: &death {table: death, take: min, from: death_date, after_baseline: true}
  follow_up_ends: {formula: end_of_observation, after_baseline: true}

variables:
  index_date: {sql: baseline}
  care_site: {from: care_site_id, type: category, missing: 0}
  age: {sql: year(baseline) - year_of_birth - birthday_to_come}
  sex: {from: gender_concept_id, map: {8507: male, 8532: female, 0: null, 8521: null, 8551: null, 8570: null}}
  race:
    # Hispanic ethnicity comes first, and detailed races go to the concept above them.
    sql: >-
      case when ethnicity_concept_id = 38003563 then 38003563
      when race_concept_id between 38003574 and 38003597 then 8515
      when race_concept_id between 38003598 and 38003609 then 8516
      when race_concept_id between 38003610 and 38003613 then 8557
      when race_concept_id between 38003614 and 38003616 then 8527
      else race_concept_id end
    map: {38003563: hispanic, 8527: white, 8516: black, 8515: asian, 8557: other, 8657: other, 38003572: other,
          38003573: other, 8522: other, 1546847: other, 8552: null, 0: null}

  # `missing_outside` passes over typing errors, so the value before them counts.
  sbp: {<<: *latest, concepts: sbp, units: {8876: mmHg}, missing_outside: [50, 300]}
  total_cholesterol:
    <<: *latest
    concepts: total_cholesterol
    units: &lipid_units {8840: mg/dL, 8954: mg/dL, 9028: mg/dL, 8753: mmol/L}
    missing_outside: [40, 900]
  hdl: {<<: *latest, concepts: hdl, units: *lipid_units, missing_outside: [5, 250]}
  creatinine: {<<: *latest, concepts: creatinine, units: {8840: mg/dL, 8749: umol/L}, missing_outside: [0.1, 25]}
  egfr: {formula: ckd_epi_2021}
  hba1c:
    <<: *latest
    concepts: hba1c
    units: {8554: "%", 9225: "%", 8737: "%", 9579: mmol/mol}
    missing_outside: [2, 20]
  uacr:
    <<: *latest
    concepts: uacr
    units: {8723: mg/g, 9017: mg/g, 8838: mg/g, 9072: mg/g, 9075: mg/mmol}
    missing_outside: [0, 50000]
  bmi: {sql: "coalesce(recorded_bmi, weight_kg / (height_cm / 100) ^ 2)", missing_outside: [10, 135]}
  smoker:
    table: observation
    concepts: smoker
    when: before
    take: last
    # A question's answer, or else the finding. Ex-smokers map to "history of", with the value 903651.
    sql: >-
      case when observation_concept_id in (43054909, 40766945, 4275495) then value_as_concept_id
      when observation_concept_id = 1340204 then case when value_as_concept_id in (903651, 903653) then 903651 end
      when observation_concept_id in (4298794, 903657, 42709996) and value_as_concept_id in (4188540, 45878245)
      then value_as_concept_id else observation_concept_id end
    map_concepts: {smoking: yes, not_smoking: no}
    # From memory: the plain answers 4188539 and 45877994 (yes), and 4188540 and 45878245 (no).
    map: {45881517: yes, 45884037: yes, 45881518: yes, 45884038: yes, 45878118: yes, 36309332: yes, 4188539: yes,
          45877994: yes, 45883458: no, 45879404: no, 4188540: no, 45878245: no, 45885135: null, 4141786: null, 0: null}

  statin: {<<: &taking {table: drug_exposure, when: before, within: 365 days, take: any}, concepts: statin}
  lipid_treatment: {<<: *taking, concepts: [statin, lipid_treatment]}
  bp_treatment: {<<: *taking, concepts: bp_treatment}

  diabetes: {<<: *ever, concepts: diabetes}
  atrial_fibrillation: {<<: *ever, concepts: atrial_fibrillation}
  heart_failure: {<<: *ever, concepts: heart_failure}
  prior_stroke: {<<: *ever, concepts: [stroke, old_stroke, tia]}
  prior_mi: {sql: diagnosed_mi = 1 or reported_mi = 1}
  prior_cvd: {sql: prior_mi = 1 or prior_stroke = 1 or heart_failure = 1}

outcomes:
  # Follow-up stops with the observation period, for the living and the dead alike: counting later deaths
  # would follow only the dead for longer.
  death:
    label: Death
    <<: &followed {end: {sql: follow_up_ends}, exclude: zero_or_negative, may_exclude_most: true}
    event_at: {sql: died_on}
  mi:
    label: Myocardial infarction
    <<: *followed
    event_at: [{sql: next_mi}, {<<: *death, concepts: mi}]
    competing_at: {sql: died_on}
  stroke:
    label: Stroke
    <<: *followed
    event_at: [{sql: next_stroke}, {<<: *death, concepts: stroke}]
    competing_at: {sql: died_on}
  ascvd:
    label: Myocardial infarction, coronary death or stroke
    <<: *followed
    event_at: [{sql: next_mi}, {sql: next_stroke}, {<<: *death, concepts: [mi, stroke, coronary_death]}]
    competing_at: {sql: died_on}
