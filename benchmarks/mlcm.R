# Rscript mlcm.R FILE add|full COUNT prints the seconds that R MLCM's fit and COUNT refits took.
arguments <- commandArgs(TRUE)
if (requireNamespace("MLCM", quietly = TRUE)) {
  trials <- MLCM::as.mlcm.df(read.csv(arguments[1]))
  run <- function() MLCM::boot.mlcm(MLCM::mlcm(trials, model = arguments[2]), as.integer(arguments[3]))
  cat(system.time(suppressWarnings(run()))[["elapsed"]])
}
