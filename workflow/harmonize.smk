rule simulate_cohort:
    input:
        definition=lambda wildcards: ancient(str(MADE[wildcards.cohort].standin)),
        history=workspace.HISTORY,
    output:
        folder=directory("work/_standins/{cohort}"),
    log:
        "work/_logs/simulate_{cohort}.log",
    benchmark:
        "work/_logs/simulate_{cohort}.benchmark.tsv"
    conda:
        "../envs/cohorts.yaml"
    threads: 1
    resources:
        mem_mb=scaled(2000, 0),
        runtime=scaled(10, 0),
    params:
        settings=cohort_settings("simulate", jobs.simulate, MADE),
    script:
        "../scripts/simulate.py"


# The files go to a cache that outlives the job, so that a broken download resumes where it stopped.
rule download_cohort:
    output:
        folder=directory("work/_downloads/{cohort}"),
    log:
        "work/_logs/download_{cohort}.log",
    benchmark:
        "work/_logs/download_{cohort}.benchmark.tsv"
    conda:
        "../envs/cohorts.yaml"
    threads: 1
    resources:
        mem_mb=scaled(500, 0),
        runtime=scaled(60, 0),
    params:
        settings=cohort_settings("download", jobs.download, MADE),
    script:
        "../scripts/download.py"


rule harmonize_cohort:
    input:
        files=cohort_files,
        history=workspace.HISTORY,
    output:
        table="work/_cohorts/{cohort}/harmonized.parquet",
        counts="work/_cohorts/{cohort}/counts.parquet",
        hashes="work/_cohorts/{cohort}/hashes.json",
    log:
        "work/_logs/harmonize_{cohort}.log",
    benchmark:
        "work/_logs/harmonize_{cohort}.benchmark.tsv"
    conda:
        "../envs/cohorts.yaml"
    threads: 1
    resources:
        mem_mb=harmonizing_memory,
        runtime=scaled(10, 0.02),
    params:
        settings=cohort_settings("harmonize", jobs.cohort, COHORTS),
    script:
        "../scripts/harmonize.py"
