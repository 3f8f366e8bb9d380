# McLernon et al. 2023: a Cox model developed in Rotterdam and validated in the German Breast Cancer Study Group.
# The files are the `rotterdam` and `gbsg` data of R's survival package.
cohorts:
  rotterdam:
    file: rotterdam.csv
    id: pid
    variables:
      tumour_size: {from: size, map: {"<=20": small, "20-50": medium, ">50": large}}
      grade_3: {sql: grade = 3}
      capped_nodes: {sql: "least(nodes, 19)"}
    outcomes:
      recurrence_or_death:
        time: {sql: case when recur = 0 and death = 1 then dtime else rtime end}
        unit: days
        status: {sql: "greatest(recur, death)"}
  gbsg:
    file: gbsg.csv
    id: pid
    variables:
      tumour_size: {sql: case when size <= 20 then 'small' when size <= 50 then 'medium' else 'large' end}
      grade_3: {sql: grade = 3}
      capped_nodes: {sql: "least(nodes, 19)"}
    outcomes:
      recurrence_or_death: {time: rfstime, unit: days, status: status}
outcome: recurrence_or_death
horizon: 5
censoring: marginal
design: {kind: external, train: [rotterdam], test: [gbsg]}
models:
  cox:
    kind: cox
    predictors: [{term: tumour_size, reference: small}, {term: capped_nodes, knots: [0, 1, 9]}, grade_3]
    max_follow_up: 5
thresholds: [0.23]
min_cell: 1
