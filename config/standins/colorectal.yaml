# A simulated registry of people after surgery for colorectal cancer. Days count from the start of surveillance.
# Margins are those of Khor 2023, Table 1; what that table lacks, and every effect, is a round guess.
seed: 2008
people: 4420
stages:
  - among: eligible
    by: race
    variables:
      entry: {among: everyone, levels: [eligible, multiracial, metastatic], counts: [4230, 50, 140]}
      eligible: entry = 'eligible'
      race: {levels: [white, black, hispanic, asian], counts: [2249, 554, 937, 490]}
      male: {count: {white: 1164, black: 257, hispanic: 514, asian: 261}}
      age:
        quantiles:
          white: [36, 51, 57, 61, 65, 68, 71.5, 75, 79, 83.5, 90]
          black: [38, 50, 55, 58.5, 62, 65, 68, 72, 75.5, 80, 90]
          hispanic: [33, 45.5, 51, 55, 58, 61, 65, 69, 73, 78, 88]
          asian: [35, 48.5, 53, 56.5, 60, 63, 66, 69, 73, 77.5, 89]
      stage: {score: -0.005 * age, levels: [1, 2, 3],
              counts: {white: [923, 727, 599], black: [215, 180, 159], hispanic: [402, 279, 256], asian: [235, 124, 131]}}
      # The stage rules the tumour's depth and the nodes: I is shallow, II is deep, III has positive nodes.
      deep: {score: case stage when 1 then -100 when 2 then 100 else 0 end, count: {white: 1211, black: 305, hispanic: 490, asian: 229}}
      t2: {score: 0.3 * stage, among: eligible and not deep, count: {white: 455, black: 110, hispanic: 185, asian: 81}}
      t4: {score: 0.3 * stage, among: eligible and deep, count: {white: 131, black: 35, hispanic: 53, asian: 19}}
      t_stage: case when deep then 3 + t4 else 1 + t2 end
      few_if_positive: {among: eligible and stage = 3, count: {white: 121, black: 35, hispanic: 59, asian: 28}}
      few_if_negative: {score: -0.3 * t_stage, among: eligible and stage < 3, count: {white: 613, black: 136, hispanic: 279, asian: 161}}
      few_nodes: case when stage = 3 then few_if_positive else few_if_negative end
      nodes_if_positive:   # Of 18 to 25 examined, these fall in the table's four ranges of the ratio.
        score: 0.2 * t_stage
        among: eligible and stage = 3 and not few_nodes
        levels: [1, 2, 4, 8]
        counts: {white: [110, 152, 110, 106], black: [30, 32, 26, 36], hispanic: [35, 62, 46, 54], asian: [22, 25, 27, 29]}
      examined: case when few_nodes then 8 + person % 5 else 18 + person % 8 end
      positive: case when stage = 3 then nodes_if_positive else 0 end
      mucinous: {score: 0.2 * t_stage, count: {white: 189, black: 44, hispanic: 87, asian: 27}}
      rectum: {score: -0.015 * age + 0.2 * male, count: {white: 503, black: 75, hispanic: 256, asian: 139}}
      chemotherapy: {score: 1.3 * stage + 0.6 * rectum - 0.04 * age, count: {white: 706, black: 179, hispanic: 340, asian: 173}}
      invasion: {score: 0.4 * stage, count: {white: 54, black: 9, hispanic: 25, asian: 9},
                 known: {white: 1234, black: 309, hispanic: 562, asian: 278}}

      to_last_contact: {quantiles: [5, 1400, 2020, 2320, 2550, 2850, 3200, 3550, 4000]}
      to_death: {score: 0.07 * age + 0.3 * male + 0.1 * stage, events: 720, within: to_last_contact, shape: 1.2}
      # The count gives the paper's 3-year incidence of 11.2%. The effect of race is planted.
      to_recurrence:
        score: >-
          0.4 * stage + 0.3 * t_stage + 2 * positive / examined + 0.2 * few_nodes + 0.3 * rectum + 0.5 * invasion
          + 0.1 * mucinous + 0.1 * male - 0.2 * chemotherapy + 0.3 * (race <> 'white')::int
        events: 458
        within: least(to_death - 1, to_last_contact, 1095)
        shape: 0.7
      recurred: to_recurrence <= least(to_death - 1, to_last_contact)

identifier: {patient_id: "concat('C', (10000 + person)::int)"}
tables:
  colorectal_registry.csv:
    columns:
      age: age
      sex: case when male then 'M' else 'F' end
      race_ethnicity: >-
        case when entry = 'multiracial' then 'Multiracial or other' when race = 'white' then 'Non-Hispanic White'
        when race = 'black' then 'Black or African American' when race = 'hispanic' then 'Hispanic'
        else 'Asian or Pacific Islander' end
      stage: case when entry = 'metastatic' then 'IV' else left('III', stage::int) end
      pathologic_t: case when t_stage = 1 and stage = 1 and person % 15 = 0 then 'Tis' else concat('T', t_stage::int) end
      histology: case when mucinous then 'Mucinous' else 'Nonmucinous' end
      nodes_examined: examined
      nodes_positive: positive
      site: case when rectum then 'Rectum' else 'Colon' end
      adjuvant_chemotherapy: chemotherapy
      perineural_invasion: invasion
      days_to_recurrence: case when recurred then to_recurrence end
      days_to_death: case when to_death <= to_last_contact then to_death end
      days_to_last_contact: least(to_death, to_last_contact)
