title: Extended Yale B, cropped to 32x32
label: Extended Yale B 32x32
credit: Georghiades, Belhumeur and Kriegman 2001; Lee, Ho and Kriegman 2005. Cropped by Deng Cai and colleagues.
terms: The same as for the card yaleb.
ask: Get YaleB_32x32.mat from Deng Cai's page of face databases in MATLAB's format.
also_at: [YaleB_32x32.mat, mat/YaleB_32x32.mat]
samples: 2414
reader: mat
