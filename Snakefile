from snakemake.utils import min_version

min_version("9.27")


configfile: workflow.source_path("config/config.yaml")


include: "workflow/common.smk"
include: "workflow/harmonize.smk"
include: "workflow/assemble.smk"
include: "workflow/fit.smk"
include: "workflow/evaluate.smk"
include: "workflow/explain.smk"
include: "workflow/marker.smk"
include: "workflow/publish.smk"
include: "workflow/report.smk"


# These need the network, or take less time than a cluster takes to start them.
localrules:
    simulate_cohort,
    download_cohort,
    collect_predictions,
    collect_repairs,
    write_report,


rule all:
    default_target: True
    input:
        metrics=expand("results/{study}/metrics.tsv", study=PLAN.studies),
        reports=expand("results/{study}/report.html", study=PLAN.studies),


onstart:
    with problems_as_messages():
        workspace.back_up_results(PLAN)
    start_preloader()


onsuccess:
    workspace.drop_backups(PLAN)
    print(terminal.summaries(PLAN))


onerror:
    workspace.restore_results(PLAN)
    print(terminal.failures(PLAN, since=STARTED), file=sys.stderr)
