# Log-ratios of the study's six oxides, from robCompositions. Run from this folder.
suppressMessages(library(robCompositions))

soil <- read.csv("../../data/soil.csv")[c("SiO2_B", "TiO2_B", "Al2O3_B", "Fe2O3_B", "MnO_B", "MgO_B")]
first <- soil[1:5, ]
set.seed(1)
answers <- list(
  versions = list(R = as.character(getRversion()), robCompositions = as.character(packageVersion("robCompositions"))),
  centred = unname(as.matrix(cenLR(first)$x.clr)),
  pivot = unname(as.matrix(pivotCoord(first))),
  classical_distances = unname(outCoDa(soil)$m2[1:5]),
  robust_outliers = unname(which(outCoDa(soil, quantile = 0.975, method = "robust", alpha = 0.75)$outlierIndex) - 1)
)
jsonlite::write_json(answers, "compositions.json", digits = 12, auto_unbox = TRUE)
