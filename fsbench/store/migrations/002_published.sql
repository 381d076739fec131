-- The accuracies that two papers report, in their row and column order.
--   faith-main: Wang et al., "FAITH: Few-Shot Graph Classification with Hierarchical Task Graphs", IJCAI 2022.
--   teg-main, teg-diversity: Kim et al., "Task-Equivariant Graph Few-shot Learning", KDD 2023, from the authors' slides.
-- Each line is one row of a table on one dataset, in per cent as printed.

CREATE TEMP TABLE printed (source VARCHAR, method VARCHAR, dataset VARCHAR, means DECIMAL(4, 2)[], stds DECIMAL(4, 2)[]);
INSERT INTO printed VALUES
    ('teg-main', 'maml', 'cora-full', [24.74, 28.32, 30.13, 10.11, 10.98, 12.89], [3.20, 1.83, 4.33, 0.49, 1.02, 1.78]),
    ('teg-main', 'maml', 'amazon-clothing', [45.60, 58.82, 64.88, 29.00, 39.52, 43.98], [7.16, 5.52, 1.89, 1.86, 2.99, 2.27]),
    ('teg-main', 'maml', 'amazon-electronics', [41.57, 54.88, 62.90, 28.75, 40.75, 41.98], [6.32, 2.84, 3.81, 1.70, 3.20, 5.38]),
    ('teg-main', 'maml', 'dblp', [31.57, 43.52, 51.09, 16.05, 25.64, 25.66], [3.57, 5.50, 5.68, 2.27, 2.24, 5.12]),
    ('teg-main', 'protonet', 'cora-full', [31.47, 39.49, 44.98, 19.75, 28.16, 31.34], [1.65, 1.46, 1.08, 0.71, 1.73, 0.91]),
    ('teg-main', 'protonet', 'amazon-clothing', [42.37, 57.74, 62.83, 34.51, 49.16, 54.16], [2.42, 1.09, 3.10, 2.13, 2.72, 1.62]),
    ('teg-main', 'protonet', 'amazon-electronics', [42.38, 52.94, 59.34, 32.05, 43.26, 49.49], [1.62, 1.31, 2.06, 3.23, 1.72, 3.01]),
    ('teg-main', 'protonet', 'dblp', [35.12, 49.27, 53.65, 24.30, 39.42, 44.06], [0.95, 2.70, 1.62, 0.76, 2.03, 1.57]),
    ('teg-main', 'meta-gnn', 'cora-full', [51.57, 58.10, 62.66, 29.20, 32.10, 41.36], [2.83, 2.57, 5.58, 2.36, 4.60, 2.25]),
    ('teg-main', 'meta-gnn', 'amazon-clothing', [70.42, 76.72, 76.27, 51.05, 56.70, 57.54], [1.66, 2.65, 1.87, 1.53, 2.22, 3.71]),
    ('teg-main', 'meta-gnn', 'amazon-electronics', [57.23, 66.19, 70.08, 41.22, 48.94, 53.55], [1.54, 2.40, 2.14, 2.85, 1.87, 1.51]),
    ('teg-main', 'meta-gnn', 'dblp', [63.07, 71.76, 74.70, 45.74, 53.34, 56.14], [1.49, 2.17, 2.09, 1.68, 2.58, 0.88]),
    ('teg-main', 'g-meta', 'cora-full', [45.71, 54.64, 58.68, 32.90, 46.60, 51.58], [1.97, 2.24, 5.16, 0.84, 0.62, 1.23]),
    ('teg-main', 'g-meta', 'amazon-clothing', [61.71, 67.94, 73.28, 50.33, 62.07, 67.23], [1.67, 1.99, 1.84, 1.62, 1.12, 1.79]),
    ('teg-main', 'g-meta', 'amazon-electronics', [47.14, 59.75, 62.06, 41.22, 48.64, 54.49], [1.24, 1.29, 1.98, 1.86, 1.80, 2.37]),
    ('teg-main', 'g-meta', 'dblp', [57.98, 68.19, 73.11, 47.38, 60.83, 66.12], [1.98, 1.40, 0.81, 2.72, 1.35, 1.79]),
    ('teg-main', 'gpn', 'cora-full', [51.09, 63.78, 65.89, 40.24, 50.49, 53.75], [3.55, 0.66, 2.53, 1.94, 2.34, 2.13]),
    ('teg-main', 'gpn', 'amazon-clothing', [61.39, 73.42, 76.40, 51.32, 64.58, 69.03], [1.97, 2.77, 2.37, 1.30, 3.04, 0.98]),
    ('teg-main', 'gpn', 'amazon-electronics', [48.32, 63.41, 68.48, 40.34, 53.82, 59.58], [3.40, 1.54, 2.38, 1.86, 1.24, 1.39]),
    ('teg-main', 'gpn', 'dblp', [60.43, 68.90, 74.03, 49.73, 62.34, 64.48], [3.06, 0.54, 1.77, 1.64, 1.67, 2.43]),
    ('teg-main', 'tent', 'cora-full', [54.19, 65.20, 68.77, 37.72, 48.76, 53.95], [2.23, 1.99, 2.42, 2.08, 1.95, 0.81]),
    ('teg-main', 'tent', 'amazon-clothing', [75.52, 85.21, 87.15, 60.70, 72.44, 77.53], [1.06, 0.79, 1.13, 1.66, 1.81, 0.76]),
    ('teg-main', 'tent', 'amazon-electronics', [69.26, 79.12, 81.65, 56.93, 68.56, 72.72], [1.32, 0.97, 1.31, 1.65, 2.05, 0.78]),
    ('teg-main', 'tent', 'dblp', [72.19, 81.84, 82.76, 58.40, 68.55, 72.47], [1.92, 1.82, 1.29, 1.41, 1.38, 1.27]),
    ('teg-main', 'teg', 'cora-full', [60.27, 74.24, 76.37, 45.26, 60.00, 64.56], [1.93, 1.03, 1.92, 1.03, 1.16, 1.04]),
    ('teg-main', 'teg', 'amazon-clothing', [80.77, 90.14, 90.18, 69.12, 79.42, 83.27], [3.32, 0.97, 0.95, 1.75, 1.34, 0.81]),
    ('teg-main', 'teg', 'amazon-electronics', [73.78, 84.78, 87.17, 61.34, 76.48, 79.63], [0.93, 1.52, 1.15, 1.58, 1.36, 0.73]),
    ('teg-main', 'teg', 'dblp', [74.32, 83.10, 83.33, 61.81, 71.25, 74.50], [1.66, 2.01, 1.22, 2.02, 1.23, 1.49]),
    ('teg-diversity', 'maml', 'amazon-electronics', [58.50, 55.10, 52.00, 44.31, 40.48, 34.04], NULL),
    ('teg-diversity', 'maml', 'amazon-clothing', [58.62, 53.30, 50.16, 38.22, 33.70, 34.46], NULL),
    ('teg-diversity', 'protonet', 'amazon-electronics', [54.93, 54.86, 47.15, 47.75, 42.80, 33.93], NULL),
    ('teg-diversity', 'protonet', 'amazon-clothing', [57.78, 51.89, 46.74, 43.21, 37.22, 37.02], NULL),
    ('teg-diversity', 'meta-gnn', 'amazon-electronics', [68.10, 62.45, 56.24, 47.70, 41.23, 33.86], NULL),
    ('teg-diversity', 'meta-gnn', 'amazon-clothing', [75.28, 73.73, 66.29, 54.18, 50.83, 45.70], NULL),
    ('teg-diversity', 'g-meta', 'amazon-electronics', [58.62, 53.30, 50.16, 38.22, 33.70, 34.46], NULL),
    ('teg-diversity', 'g-meta', 'amazon-clothing', [58.50, 55.10, 52.00, 44.31, 40.48, 34.04], NULL),
    ('teg-diversity', 'gpn', 'amazon-electronics', [69.68, 62.14, 55.33, 58.66, 51.06, 45.51], NULL),
    ('teg-diversity', 'gpn', 'amazon-clothing', [73.06, 71.06, 70.66, 65.25, 61.24, 60.59], NULL),
    ('teg-diversity', 'tent', 'amazon-electronics', [74.90, 70.66, 56.16, 64.43, 60.11, 48.46], NULL),
    ('teg-diversity', 'tent', 'amazon-clothing', [80.40, 77.38, 65.15, 68.91, 63.16, 60.46], NULL),
    ('teg-diversity', 'teg', 'amazon-electronics', [83.26, 81.84, 76.77, 75.37, 72.61, 68.98], NULL),
    ('teg-diversity', 'teg', 'amazon-clothing', [88.26, 86.72, 82.54, 80.88, 78.76, 78.41], NULL),
    ('faith-main', 'wl', 'letter-high', [65.27, 68.39], [7.67, 4.69]),
    ('faith-main', 'wl', 'enzymes', [55.78, 58.37], [4.72, 3.84]),
    ('faith-main', 'wl', 'triangles', [51.25, 53.26], [4.02, 2.95]),
    ('faith-main', 'wl', 'reddit-12k', [40.26, 42.57], [5.17, 3.69]),
    ('faith-main', 'graphlet', 'letter-high', [33.76, 37.59], [6.94, 4.60]),
    ('faith-main', 'graphlet', 'enzymes', [53.17, 55.30], [5.92, 3.78]),
    ('faith-main', 'graphlet', 'triangles', [40.17, 43.76], [3.18, 3.09]),
    ('faith-main', 'graphlet', 'reddit-12k', [33.76, 37.59], [6.94, 4.60]),
    ('faith-main', 'pn', 'letter-high', [68.48, 72.60], [3.28, 3.01]),
    ('faith-main', 'pn', 'enzymes', [53.72, 55.79], [4.37, 3.95]),
    ('faith-main', 'pn', 'triangles', [69.56, 73.12], [3.97, 3.64]),
    ('faith-main', 'pn', 'reddit-12k', [42.31, 43.23], [2.32, 2.01]),
    ('faith-main', 'relation', 'letter-high', [51.14, 52.54], [4.21, 4.04]),
    ('faith-main', 'relation', 'enzymes', [41.39, 43.27], [4.73, 3.49]),
    ('faith-main', 'relation', 'triangles', [46.09, 49.15], [3.10, 3.49]),
    ('faith-main', 'relation', 'reddit-12k', [34.89, 37.76], [3.76, 3.09]),
    ('faith-main', 'gsm', 'letter-high', [69.91, 73.28], [5.90, 3.64]),
    ('faith-main', 'gsm', 'enzymes', [55.42, 60.64], [5.74, 3.84]),
    ('faith-main', 'gsm', 'triangles', [71.40, 75.60], [4.34, 3.67]),
    ('faith-main', 'gsm', 'reddit-12k', [41.59, 45.67], [4.12, 3.68]),
    ('faith-main', 'as-maml', 'letter-high', [69.44, 75.93], [0.75, 0.53]),
    ('faith-main', 'as-maml', 'enzymes', [49.83, 52.30], [1.12, 1.43]),
    ('faith-main', 'as-maml', 'triangles', [78.42, 80.39], [0.67, 0.56]),
    ('faith-main', 'as-maml', 'reddit-12k', [36.96, 41.47], [0.74, 0.83]),
    ('faith-main', 'faith', 'letter-high', [71.55, 76.65], [3.58, 3.26]),
    ('faith-main', 'faith', 'enzymes', [57.89, 62.16], [4.65, 4.11]),
    ('faith-main', 'faith', 'triangles', [79.59, 80.79], [4.05, 3.53]),
    ('faith-main', 'faith', 'reddit-12k', [42.71, 46.63], [4.18, 4.01]);

INSERT INTO published
WITH cells AS (
    SELECT rowid AS line, source, method, dataset,
        generate_subscripts(means, 1) AS place, unnest(means) AS mean, unnest(stds) AS std
    FROM printed
)
SELECT
    source, method, dataset,
    CASE source
        WHEN 'faith-main' THEN CASE dataset WHEN 'enzymes' THEN 2 WHEN 'triangles' THEN 3 ELSE 4 END
        ELSE [5, 5, 5, 10, 10, 10][place]
    END AS way,
    CASE source WHEN 'faith-main' THEN [5, 10][place] WHEN 'teg-main' THEN [1, 3, 5, 1, 3, 5][place] ELSE 5 END AS shot,
    if(source = 'teg-diversity', [50, 30, 10, 50, 30, 10][place], 100) AS class_percent,
    if(source = 'teg-diversity', [10, 2, 1, 10, 2, 1][place], 100) AS label_percent,
    mean * 0.01,
    std * 0.01,
    CASE
        WHEN method = 'graphlet' AND dataset IN ('letter-high', 'reddit-12k')
            THEN 'suspect: the Graphlet row has the same cells for Letter-high and Reddit-12K'
        WHEN method IN ('wl', 'graphlet', 'gsm')
            THEN 'quoted by the paper from Chauhan et al. 2020'
        WHEN source = 'teg-diversity' AND method IN ('maml', 'g-meta')
            THEN 'suspect: G-Meta on each dataset equals MAML on the other, in all twelve cells'
    END AS note
FROM cells
ORDER BY line, place;

DROP TABLE printed;
