# Real data: does a model's performance travel from four of NHANES's two-year cycles to the fifth?
extends: nhanes
title: Cardiovascular risk models across five NHANES cycles
populations:
  nhanes_2001: {cohort: nhanes, where: cycle = 2001}
  nhanes_2003: {cohort: nhanes, where: cycle = 2003}
  nhanes_2005: {cohort: nhanes, where: cycle = 2005}
  nhanes_2007: {cohort: nhanes, where: cycle = 2007}
  nhanes_2009: {cohort: nhanes, where: cycle = 2009}
design: {kind: leave_one_cohort_out}

models:
  pce: inherit
  prevent: inherit
  pce_recalibrated: inherit
  prevent_recalibrated: inherit
  cox: inherit

subgroups: [[sex]]
reference_groups: null
case_mix: null
repairs: null
labels:
  nhanes_2001: NHANES 2001-2002
  nhanes_2003: NHANES 2003-2004
  nhanes_2005: NHANES 2005-2006
  nhanes_2007: NHANES 2007-2008
  nhanes_2009: NHANES 2009-2010
