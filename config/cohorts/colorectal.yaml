# People after surgery for colorectal cancer, with the predictors of Khor 2023. That paper's files are
# not public, so the layout is our own: one row per person, with days counted from the start of surveillance.
label: Colorectal cancer registry
restricted: true
id: patient_id
tables:
  registry: {find: colorectal_registry}
variables:
  age: age
  sex: {from: sex, map: {F: female, M: male}}
  race:
    from: race_ethnicity
    map:
      Non-Hispanic White: white
      Black or African American: black
      Hispanic: hispanic
      Asian or Pacific Islander: asian
      Multiracial or other: other
  stage: {from: stage, map: {I: I, II: II, III: III, IV: IV}}
  t_stage: {from: pathologic_t, map: {T0: T0-T1, Tis: T0-T1, T1: T0-T1, T2: T2, T3: T3, T4: T4}}
  mucinous: {from: histology, map: {Mucinous: yes, Nonmucinous: no}}
  nodes:   # Where more than 12 nodes were examined, the share that were positive.
    sql: >-
      case when nodes_examined <= 12 then 0 when nodes_examined > 12 then
        case when nodes_positive = 0 then 1 when node_ratio < 0.06 then 2 when node_ratio < 0.13 then 3
        when node_ratio < 0.25 then 4 when node_ratio >= 0.25 then 5 end
      end
    map:
      0: 0-12 examined
      1: none positive
      2: under 6% positive
      3: 6-13% positive
      4: 13-25% positive
      5: 25% or more positive
  site: {from: site, map: {Colon: colon, Rectum: rectum}}
  chemotherapy: {from: adjuvant_chemotherapy, type: yes_no}
  # Nearly half of the reports are silent, and the paper keeps those as a level of their own.
  perineural_invasion: {sql: "coalesce(registry.perineural_invasion, 9)", map: {0: absent, 1: present, 9: not reported}}
helpers:
  node_ratio: {sql: nodes_positive / nodes_examined}
outcomes:
  recurrence:
    label: Cancer recurrence
    start: {value: 0}
    end: days_to_last_contact
    event_at: days_to_recurrence
    competing_at: days_to_death
