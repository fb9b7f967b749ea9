title: Made-up genes
label: Genes
credit: Drawn at random for this test.
samples: 24
reader: {table: {attributes: [site]}}
