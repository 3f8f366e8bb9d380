rule publish_results:
    input:
        records=rules.assemble_study.output.records,
        flow=rules.assemble_study.output.flow,
        counts=of_each_cohort(rules.harmonize_cohort.output.counts),
        hashes=of_each_cohort(rules.harmonize_cohort.output.hashes),
        fits=of_each_fit(rules.fit_model.output.details, also=[MAIN_FOLD]),
        predictions=rules.collect_predictions.output.predictions,
        # Folders of Parquet tables. Only those with a rule in `publish/results.py` get through.
        stages=[rules.evaluate_models.output.tables],
        case_mix=if_asked("case_mix", rules.split_gaps.output.tables),
        marker=if_asked("marker", rules.model_marker.output.folder),
        ladder=if_asked("repairs", rules.evaluate_repairs.output.tables),
        ladder_fits=of_each_fit(rules.fit_model.output.details, explaining.collect_repairs),
    output:
        shareable=directory("work/{study}/shareable"),
        description=directory("work/{study}/description"),
    log:
        "work/{study}/logs/publish.log",
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=scaled(1000, 15),
        runtime=scaled(10, 0.05),
    params:
        settings=lambda wildcards: jobs.settings_file("publish", PUBLISHING[wildcards.study]),
    shell:
        "launch publish --records {input.records:q} --flow {input.flow:q} --counts {input.counts:q}"
        " --hashes {input.hashes:q} --fits {input.fits:q} --predictions {input.predictions:q}"
        " --stages {input.stages:q} {input.case_mix:q} --ladder {input.ladder:q} --ladder-fits {input.ladder_fits:q}"
        " --shareable {output.shareable:q} --description {output.description:q}"
        " --marker {input.marker:q} < {params.settings:q} 2> {log:q}"
