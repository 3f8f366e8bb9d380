rule assemble_study:
    input:
        cohorts=of_each_cohort(rules.harmonize_cohort.output.table),
    output:
        records="work/{study}/records.parquet",
        folds="work/{study}/folds.parquet",
        flow="work/{study}/flow.parquet",
    log:
        "work/{study}/logs/assemble.log",
    conda:
        "../envs/models.yaml"
    threads: 1
    resources:
        mem_mb=scaled(1000, 40),
        runtime=scaled(5, 0.02),
    params:
        settings=study_settings("assemble", jobs.assemble),
        checks=check_settings,
    shell:
        "step assemble --cohorts {input.cohorts:q} --records {output.records:q}"
        " --folds {output.folds:q} --flow {output.flow:q} --checks {params.checks:q}"
        " < {params.settings:q} 2> {log:q}"
