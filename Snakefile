from snakemake.utils import min_version

min_version("9.27")


configfile: workflow.source_path("config/config.yaml")


include: "workflow/common.smk"
include: "workflow/harmonize.smk"
include: "workflow/assemble.smk"
include: "workflow/fit.smk"
include: "workflow/evaluate.smk"
include: "workflow/publish.smk"
include: "workflow/report.smk"


# These need the network, or take less time than a cluster takes to start them.
localrules:
    simulate_cohort,
    download_cohort,
    write_report,
    write_exact_report,
    deliver_report,
    deliver_exact_report,
    deliver_tables,


rule all:
    default_target: True
    input:
        reports=expand("results/{study}/report.html", study=PLAN.studies),
        # Snakemake makes a deleted file again only if it is asked for.
        steps=[path for study in PLAN.studies for path in outputs_of_every_step(study)],


onstart:
    workspace.make_folders(PLAN)


onsuccess:
    print(terminal.summaries(PLAN))


onerror:
    print(terminal.failures(PLAN, since=STARTED), file=sys.stderr)
