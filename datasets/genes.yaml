title: Gene expression in colon tumors and normal tissue
label: Colon
credit: Alon and others 1999, via the R package datamicroarray.
ask: Save the data set alon of the R package datamicroarray as alon_inputs.csv and alon_outputs.csv, without headers.
samples: 62
reader: table
files: {path: alon_inputs.csv, labels: alon_outputs.csv}
