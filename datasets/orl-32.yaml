title: ORL, cropped to 32x32
label: ORL 32x32
credit: AT&T Laboratories Cambridge; Samaria and Harter 1994. Cropped by Deng Cai and colleagues.
terms: The same as for the card orl.
ask: Get ORL_32x32.mat from Deng Cai's page of face databases in MATLAB's format.
also_at: [ORL_32x32.mat, mat/ORL_32x32_v73.mat]
samples: 400
reader: mat
