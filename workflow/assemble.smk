rule assemble_study:
    input:
        cohorts=of_each_cohort(rules.harmonize_cohort.output.table),
    output:
        records="work/{study}/records.parquet",
        folds="work/{study}/folds.parquet",
        flow="work/{study}/flow.parquet",
    log:
        "work/{study}/logs/assemble.log",
    benchmark:
        "work/{study}/logs/assemble.benchmark.tsv"
    conda:
        "../envs/models.yaml"
    threads: 1
    resources:
        mem_mb=scaled(1000, 40),
        runtime=scaled(5, 0.02),
    params:
        settings=study_settings("assemble", lambda planned: jobs.assemble(planned.study)),
    script:
        "../scripts/assemble.py"


# It starts first, but fits do not name it as an input: a check of one model would then repeat every fit.
rule check_study:
    input:
        records=rules.assemble_study.output.records,
    output:
        touch("work/{study}/.checked"),
    log:
        "work/{study}/logs/check.log",
    benchmark:
        "work/{study}/logs/check.benchmark.tsv"
    priority: 1000
    conda:
        "../envs/models.yaml"
    threads: 1
    resources:
        mem_mb=scaled(1000, 40),
        runtime=scaled(5, 0.02),
    params:
        settings=study_settings("check", lambda planned: jobs.check(planned.study)),
    script:
        "../scripts/check.py"
