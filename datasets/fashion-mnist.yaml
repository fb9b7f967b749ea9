title: Fashion-MNIST
label: Fashion-MNIST
credit: Xiao, Rasul and Vollgraf 2017, Zalando Research.
terms: MIT license.
ask: Install the package dataset-fashion-mnist, or get the four files from Zalando Research.
installed: /usr/share/datasets/fashion-mnist
samples: 70000
reader: idx
