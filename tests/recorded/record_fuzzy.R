# Writes fuzzy_memberships.csv and fuzzy.csv. Run from the project's root:
#   Rscript tests/recorded/record_fuzzy.R
library(e1071)
x <- as.matrix(read.csv("examples/iris.csv")[, 1:4])
memberships <- list()
values <- NULL
for (setting in list(c(k = 3, m = 2), c(k = 5, m = 1.5))) {
  set.seed(1)
  fit <- cmeans(x, setting[["k"]], m = setting[["m"]], iter.max = 5000, control = list(reltol = 1e-16))
  u <- fit$membership
  name <- paste0("k", setting[["k"]])
  memberships[[name]] <- round(u, 12)
  index <- function(name) fclustIndex(fit, x, name)[[1]]
  leads <- apply(u, 1, function(row) -diff(sort(row, decreasing = TRUE)[1:2]))
  widths <- cluster::silhouette(fit$cluster, dist(x))[, "sil_width"]
  soft <- clue::as.cl_partition(clue::as.cl_membership(u))
  values <- rbind(values, data.frame(
    memberships = name, fuzzifier = setting[["m"]],
    # fclustIndex divides by the number of rows twice: cmeans' withinerror is already a mean.
    fuzzy_xie_beni = index("xie.beni") * nrow(x),
    partition_coefficient = index("partition.coefficient"),
    partition_entropy = index("partition.entropy"),
    modified_partition_coefficient = 1 - as.numeric(clue::cl_fuzziness(soft, "PC")),
    fuzzy_silhouette = weighted.mean(widths, leads)
  ))
}
write.csv(do.call(data.frame, memberships), "tests/recorded/fuzzy_memberships.csv", row.names = FALSE)
write.csv(values, "tests/recorded/fuzzy.csv", row.names = FALSE)
