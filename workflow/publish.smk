rule publish_results:
    input:
        records=rules.assemble_study.output.records,
        flow=rules.assemble_study.output.flow,
        counts=of_each_cohort(rules.harmonize_cohort.output.counts),
        hashes=of_each_cohort(rules.harmonize_cohort.output.hashes),
        fits=each_fit,
        equations=rules.collect_predictions.output.folder,
        predictions=rules.collect_predictions.output.predictions,
        evaluation=rules.evaluate_models.output.tables,
        case_mix=case_mix_if_asked,
    output:
        shareable="work/{study}/shareable/.finished",
        description="work/{study}/description/.finished",
    log:
        "work/{study}/logs/publish.log",
    benchmark:
        "work/{study}/logs/publish.benchmark.tsv"
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=scaled(1000, 15),
        runtime=scaled(10, 0.05),
    params:
        settings=lambda wildcards: jobs.settings_of("publish", PUBLISHING[wildcards.study]),
    script:
        "../scripts/publish.py"


use rule publish_results as write_exact_tables with:
    output:
        shareable="work/{study}/exact_tables/.finished",
        description=temp(directory("work/{study}/_exact_description")),
    log:
        "work/{study}/logs/exact_tables.log",
    benchmark:
        "work/{study}/logs/exact_tables.benchmark.tsv"
    params:
        settings=lambda wildcards: jobs.settings_of("publish", jobs.publish(PLAN.studies[wildcards.study], exact=True)),
