title: Yale, cropped to 32x32
label: Yale 32x32
credit: Belhumeur, Hespanha and Kriegman 1997. Cropped by Deng Cai and colleagues.
terms: The same as for the card yale.
ask: Get Yale_32x32.mat from Deng Cai's page of face databases in MATLAB's format.
also_at: [Yale_32x32.mat, mat/Yale_32x32.mat]
samples: 165
reader: mat
