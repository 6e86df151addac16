#!/usr/bin/env bash
# Trains a model of examples/articles.csv. MALLET names its program.
set -euo pipefail
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

tail -n +2 ../../examples/articles.csv | tr , '\t' >"$scratch/articles.tsv"
"$MALLET" import-file --input "$scratch/articles.tsv" --output "$scratch/articles.mallet" \
    --keep-sequence --token-regex '\S+'
"$MALLET" train-topics --input "$scratch/articles.mallet" --num-topics 4 --num-iterations 500 \
    --optimize-interval 10 --random-seed 1 --num-threads 1 --num-top-words 10 \
    --output-state mallet/state.gz --output-topic-keys mallet/topic-keys.txt \
    --diagnostics-file "$scratch/diagnostics.xml"
grep -v '^<word ' "$scratch/diagnostics.xml" >mallet/diagnostics.xml
