rule simulate_cohort:
    input:
        definition=lambda wildcards: ancient(str(MADE[wildcards.cohort].standin)),
        history=workspace.HISTORY,
    output:
        folder=directory("work/_standins/{cohort}"),
    log:
        "work/_logs/simulate_{cohort}.log",
    conda:
        "../envs/cohorts.yaml"
    threads: 1
    resources:
        mem_mb=scaled(2000, 0),
        runtime=scaled(10, 0),
    params:
        settings=cohort_settings("simulate", jobs.simulate, MADE),
    shell:
        "step simulate --definition {input.definition:q} --folder {output.folder:q} 2> {log:q}"


# The files go to a cache that outlives the job, so that a broken download resumes where it stopped.
rule download_cohort:
    output:
        folder=directory("work/_downloads/{cohort}"),
    log:
        "work/_logs/download_{cohort}.log",
    conda:
        "../envs/cohorts.yaml"
    threads: 1
    resources:
        mem_mb=scaled(500, 0),
        runtime=scaled(60, 0),
    params:
        settings=cohort_settings("download", jobs.download, MADE),
    shell:
        "step download --folder {output.folder:q} < {params.settings:q} 2>&1 | tee {log:q} >&2"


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
    conda:
        "../envs/cohorts.yaml"
    threads: 1
    resources:
        mem_mb=harmonizing_memory,
        runtime=scaled(10, 0.02),
    params:
        settings=cohort_settings("harmonize", jobs.cohort, COHORTS),
    shell:
        "step harmonize --threads {threads} --table {output.table:q} --counts {output.counts:q}"
        " --hashes {output.hashes:q} < {params.settings:q} 2> {log:q}"
