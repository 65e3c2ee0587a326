# The benchmarks. docs/datasets.md explains the fields. Sources are tried from the top.
# A checksum belongs to one archive, since mirrors repack; counts and classes are checked for all.

demo:
  title: Demo
  layout: generated
  recipe: 1  # Raise it whenever datasets/demo.py draws other images: it is the data's identity.
  terms: Drawn on your machine from the samples and fonts in scikit-learn and matplotlib.
  classes: &digits ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"]
  domains:
    Pen: {title: Handwritten digits, images: 600}
    Font: {title: Printed digits, images: 600}
    PenPhoto: {title: Handwritten digits on photographs, images: 600}
    FontPhoto: {title: Printed digits on photographs, images: 600}

office31:
  title: Office-31
  home: https://faculty.cc.gatech.edu/~judy/domainadapt/
  terms: No licence is stated. Cite Saenko et al., ECCV 2010.
  tasks: [A-W, D-W, W-D, A-D, D-A, W-A]
  classes: [
    back_pack, bike, bike_helmet, bookcase, bottle, calculator, desk_chair, desk_lamp,
    desktop_computer, file_cabinet, headphones, keyboard, laptop_computer, letter_tray,
    mobile_phone, monitor, mouse, mug, paper_notebook, pen, phone, printer, projector, punchers,
    ring_binder, ruler, scissors, speaker, stapler, tape_dispenser, trash_can]
  domains:
    A: {title: Amazon, folders: [amazon], images: 2817, reference: "4933363867bd"}
    D: {title: DSLR, folders: [dslr], images: 498, reference: "926c929a77b7"}
    W: {title: Webcam, folders: [webcam], images: 795, reference: "2798bd1dd2c3"}
  sources:
    - url: https://drive.google.com/uc?id=0B4IapRTv9pJ1WGZVd1VDMmhwdlE&resourcekey=0-gNMHVtZfRAyO_t2_WrOunA
      files: {domain_adaptation_images.tar.gz: "md5:1b536d114869a5a8aa4580b89e9758fb"}
    - url: https://cloud.tsinghua.edu.cn/f/ec12dfcddade43ab8101/?dl=1
      files: {amazon.tgz: null}
      domains: [A]
    - url: https://cloud.tsinghua.edu.cn/f/a41d818ae2f34da7bb32/?dl=1
      files: {dslr.tgz: null}
      domains: [D]
    - url: https://cloud.tsinghua.edu.cn/f/8a41009a166e4131adcd/?dl=1
      files: {webcam.tgz: null}
      domains: [W]

office-home:
  title: Office-Home
  home: https://www.hemanthdv.org/officeHomeDataset.html
  terms: Fair use, for non-commercial research and education.
  classes: [
    Alarm_Clock, Backpack, Batteries, Bed, Bike, Bottle, Bucket, Calculator, Calendar, Candles,
    Chair, Clipboards, Computer, Couch, Curtains, Desk_Lamp, Drill, Eraser, Exit_Sign, Fan,
    File_Cabinet, Flipflops, Flowers, Folder, Fork, Glasses, Hammer, Helmet, Kettle, Keyboard,
    Knives, Lamp_Shade, Laptop, Marker, Monitor, Mop, Mouse, Mug, Notebook, Oven, Pan, Paper_Clip,
    Pen, Pencil, Postit_Notes, Printer, Push_Pin, Radio, Refrigerator, Ruler, Scissors,
    Screwdriver, Shelf, Sink, Sneakers, Soda, Speaker, Spoon, TV, Table, Telephone, ToothBrush,
    Toys, Trash_Can, Webcam]
  domains:
    Ar: {title: Art, folders: [Art], images: 2427}
    Cl: {title: Clipart, folders: [Clipart], images: 4365}
    Pr: {title: Product, folders: [Product], images: 4439}
    Rw: {title: Real World, folders: [Real World], images: 4357}
  sources:
    - url: https://drive.google.com/uc?id=0B81rNlvomiwed0V1YUxQdC1uOTg&resourcekey=0-2SNWq0CDAuWOBRRBL7ZZsw
      files: &office-home {OfficeHomeDataset_10072016.zip: "md5:b1c14819770c4448fd5b6d931031c91c"}
    - url: https://drive.google.com/uc?id=1uY0pj7oFsjMxRwaD3Sxy0jgel0fsYXLC
      files: *office-home
    - url: https://huggingface.co/huangyuyang11/officehome/resolve/main/{name}
      files: *office-home
    - url: https://cloud.tsinghua.edu.cn/f/6a006656b9a14567ade2/?dl=1
      files: {Art.tgz: null}
      domains: [Ar]
    - url: https://cloud.tsinghua.edu.cn/f/ae88aa31d2d7411dad79/?dl=1
      files: {Clipart.tgz: null}
      domains: [Cl]
    - url: https://cloud.tsinghua.edu.cn/f/f219b0ff35e142b3ab48/?dl=1
      files: {Product.tgz: null}
      domains: [Pr]
    - url: https://cloud.tsinghua.edu.cn/f/6c19f3f15bb24ed3951a/?dl=1
      files: {Real_World.tgz: null}
      domains: [Rw]

imageclef:
  title: ImageCLEF-DA
  home: http://imageclef.org/2014/adaptation
  terms: The terms of ImageNet, Pascal VOC and Caltech-256 apply.
  layout: listed
  tasks: [I-P, P-I, I-C, C-I, C-P, P-C]
  classes: [aeroplane, bike, bird, boat, bottle, bus, car, dog, horse, monitor, motorbike, people]
  lists_url: https://raw.githubusercontent.com/thuml/CDAN/c904cd3f2fe092bb5175be1c5b6e42fa2036dece/data/image-clef/
  domains:
    I:
      title: ImageNet
      folders: [i]
      images: 600
      file_list: {name: i_list.txt, digest: "7ec56d6500cacff5"}
    P:
      title: Pascal VOC
      folders: [p]
      images: 600
      file_list: {name: p_list.txt, digest: "720b4f896c038e09"}
    C:
      title: Caltech-256
      folders: [c]
      images: 600
      file_list: {name: c_list.txt, digest: "5f8115328816d1f8"}
  sources:
    - url: https://mega.nz/file/4LxzyKRJ#JJomZ-yC3ORAgM7oBpFsbWN0j4XVuWGNLfCO5_ly8_Q
      files: {image_CLEF.zip: null}
      by_hand: only a browser can open it

visda:
  title: VisDA-2017
  home: http://ai.bu.edu/visda-2017/
  terms: For non-commercial research and education. Do not redistribute the images.
  metric: per-class
  tasks: [Syn-Real]
  classes: [
    aeroplane, bicycle, bus, car, horse, knife, motorcycle, person, plant, skateboard, train, truck]
  domains:
    Syn: {title: Synthetic, folders: [train], images: 152397}
    Real: {title: Real, folders: [validation], images: 55388}
  sources:
    - url: http://csr.bu.edu/ftp/visda17/clf/{name}
      files: {train.tar: null}
      domains: [Syn]
    - url: https://drive.google.com/uc?id=0BwcIeDbwQ0XmdENwQ3R4TUVTMHc
      files: {train.tar: null}
      domains: [Syn]
    - url: https://cloud.tsinghua.edu.cn/f/c5f3ce59139144ec8221/?dl=1
      files: {train.tgz: null}
      domains: [Syn]
    - url: http://csr.bu.edu/ftp/visda17/clf/{name}
      files: {validation.tar: null}
      domains: [Real]
    - url: https://drive.google.com/uc?id=0BwcIeDbwQ0XmUEVJRjl4Tkd4bTA
      files: {validation.tar: null}
      domains: [Real]
    - url: https://cloud.tsinghua.edu.cn/f/da70e4b1cf514ecea562/?dl=1
      files: {validation.tgz: null}
      domains: [Real]

digits:
  title: Digits
  terms: MNIST is usually given as CC BY-SA 3.0, SVHN as non-commercial. USPS and MNIST-M state no licence.
  layout: digits
  tasks: [M-U, U-M, S-M]
  classes: *digits
  domains:
    M: {title: MNIST, images: 60000, test_images: 10000, reference: "d84b664ed9e1"}
    U: {title: USPS, images: 7291, test_images: 2007}
    S: {title: SVHN, images: 73257, test_images: 26032, counts_confirmed: false}
    MM: {title: MNIST-M, images: 59001, test_images: 9001, reference: "efb322c7b6f0"}
  sources:
    - url: https://ossci-datasets.s3.amazonaws.com/mnist/{name}
      files: &mnist
        train-images-idx3-ubyte.gz: "md5:f68b3c2dcbeaaa9fbdd348bbdeb94873"
        train-labels-idx1-ubyte.gz: "md5:d53e105ee54ea40749a09fcbcd1e9432"
        t10k-images-idx3-ubyte.gz: "md5:9fb629c4189551a2d022fa330f9573f3"
        t10k-labels-idx1-ubyte.gz: "md5:ec29112dd5afa0611ce80d1b7f02629c"
      domains: [M]
    - url: https://storage.googleapis.com/cvdf-datasets/mnist/{name}
      files: *mnist
      domains: [M]
    - url: http://yann.lecun.com/exdb/mnist/{name}
      files: *mnist
      domains: [M]
    - url: https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/multiclass/{name}
      files:
        usps.bz2: "md5:ec16c51db3855ca6c91edd34d0e9b197"
        usps.t.bz2: "md5:8ea070ee2aca1ac39742fdd1ef5ed118"
      domains: [U]
    - url: https://hastie.su.domains/ElemStatLearn/datasets/{name}
      files: {zip.train.gz: null, zip.test.gz: null}
      domains: [U]
    - url: http://ufldl.stanford.edu/housenumbers/{name}
      files:
        train_32x32.mat: "md5:e26dedcc434d2e4c54c9b2d4a06d8373"
        test_32x32.mat: "md5:eb5a983be6a315427106f1b164d9cef3"
      domains: [S]
    - url: https://github.com/ShichengChen/Domain-Adversarial-Training-of-Neural-Networks/archive/dae4e088b27b9e0d6c8d586fa9972f86c97cb503.zip
      files: {mnist_m.zip: null}
      domains: [MM]

pacs:
  title: PACS
  home: https://domaingeneralization.github.io/#data
  terms: No licence is stated. Cite Li et al., ICCV 2017.
  classes: [dog, elephant, giraffe, guitar, horse, house, person]
  domains:
    A: {title: Art painting, folders: [art_painting], images: 2048, reference: "50ae36351aa0"}
    C: {title: Cartoon, folders: [cartoon], images: 2344, reference: "666eff186d44"}
    P: {title: Photo, folders: [photo], images: 1670, reference: "873c2d053e3b"}
    S: {title: Sketch, folders: [sketch], images: 3929, reference: "89c0d0669c01"}
  sources:
    # GitHub does not promise the same archive twice, so `reference` checks the images instead.
    - url: https://github.com/MachineLearning2020/Homework3-PACS/archive/d586a6cf3db84896fb6cc465c7bf51bdaf6d65d8.zip
      files: {Homework3-PACS.zip: null}
    - url: https://drive.google.com/uc?id=1JFr8f805nMUelQWWmfnJR3y4_SYoN5Pd
      files: {PACS.zip: null}
    - url: https://cloud.tsinghua.edu.cn/f/46684292e979402b8d87/?dl=1
      files: {art_painting.tgz: null}
      domains: [A]
    - url: https://cloud.tsinghua.edu.cn/f/7bfa413b34ec4f4fa384/?dl=1
      files: {cartoon.tgz: null}
      domains: [C]
    - url: https://cloud.tsinghua.edu.cn/f/45f71386a668475d8b42/?dl=1
      files: {photo.tgz: null}
      domains: [P]
    - url: https://cloud.tsinghua.edu.cn/f/4ba559535e4b4b6981e5/?dl=1
      files: {sketch.tgz: null}
      domains: [S]

domainnet:
  title: DomainNet
  home: http://ai.bu.edu/M3SDA/
  terms: See its home page. Cite Peng et al., ICCV 2019.
  layout: split-lists
  tasks: [leave-one-out]
  classes: [
    aircraft_carrier, airplane, alarm_clock, ambulance, angel, animal_migration, ant, anvil, apple,
    arm, asparagus, axe, backpack, banana, bandage, barn, baseball, baseball_bat, basket,
    basketball, bat, bathtub, beach, bear, beard, bed, bee, belt, bench, bicycle, binoculars, bird,
    birthday_cake, blackberry, blueberry, book, boomerang, bottlecap, bowtie, bracelet, brain,
    bread, bridge, broccoli, broom, bucket, bulldozer, bus, bush, butterfly, cactus, cake,
    calculator, calendar, camel, camera, camouflage, campfire, candle, cannon, canoe, car, carrot,
    castle, cat, ceiling_fan, cello, cell_phone, chair, chandelier, church, circle, clarinet, clock,
    cloud, coffee_cup, compass, computer, cookie, cooler, couch, cow, crab, crayon, crocodile,
    crown, cruise_ship, cup, diamond, dishwasher, diving_board, dog, dolphin, donut, door, dragon,
    dresser, drill, drums, duck, dumbbell, ear, elbow, elephant, envelope, eraser, eye, eyeglasses,
    face, fan, feather, fence, finger, fire_hydrant, fireplace, firetruck, fish, flamingo,
    flashlight, flip_flops, floor_lamp, flower, flying_saucer, foot, fork, frog, frying_pan, garden,
    garden_hose, giraffe, goatee, golf_club, grapes, grass, guitar, hamburger, hammer, hand, harp,
    hat, headphones, hedgehog, helicopter, helmet, hexagon, hockey_puck, hockey_stick, horse,
    hospital, hot_air_balloon, hot_dog, hot_tub, hourglass, house, house_plant, hurricane,
    ice_cream, jacket, jail, kangaroo, key, keyboard, knee, knife, ladder, lantern, laptop, leaf,
    leg, light_bulb, lighter, lighthouse, lightning, line, lion, lipstick, lobster, lollipop,
    mailbox, map, marker, matches, megaphone, mermaid, microphone, microwave, monkey, moon,
    mosquito, motorbike, mountain, mouse, moustache, mouth, mug, mushroom, nail, necklace, nose,
    ocean, octagon, octopus, onion, oven, owl, paintbrush, paint_can, palm_tree, panda, pants,
    paper_clip, parachute, parrot, passport, peanut, pear, peas, pencil, penguin, piano,
    pickup_truck, picture_frame, pig, pillow, pineapple, pizza, pliers, police_car, pond, pool,
    popsicle, postcard, potato, power_outlet, purse, rabbit, raccoon, radio, rain, rainbow, rake,
    remote_control, rhinoceros, rifle, river, roller_coaster, rollerskates, sailboat, sandwich, saw,
    saxophone, school_bus, scissors, scorpion, screwdriver, sea_turtle, see_saw, shark, sheep, shoe,
    shorts, shovel, sink, skateboard, skull, skyscraper, sleeping_bag, smiley_face, snail, snake,
    snorkel, snowflake, snowman, soccer_ball, sock, speedboat, spider, spoon, spreadsheet, square,
    squiggle, squirrel, stairs, star, steak, stereo, stethoscope, stitches, stop_sign, stove,
    strawberry, streetlight, string_bean, submarine, suitcase, sun, swan, sweater, swing_set, sword,
    syringe, table, teapot, teddy-bear, telephone, television, tennis_racquet, tent,
    The_Eiffel_Tower, The_Great_Wall_of_China, The_Mona_Lisa, tiger, toaster, toe, toilet, tooth,
    toothbrush, toothpaste, tornado, tractor, traffic_light, train, tree, triangle, trombone, truck,
    trumpet, t-shirt, umbrella, underwear, van, vase, violin, washing_machine, watermelon,
    waterslide, whale, wheel, windmill, wine_bottle, wine_glass, wristwatch, yoga, zebra, zigzag]
  domains:
    clp: {title: Clipart, folders: [clipart],
          images: 33525, test_images: 14604, counts_confirmed: false}
    inf: {title: Infograph, folders: [infograph],
          images: 36023, test_images: 15582, counts_confirmed: false}
    pnt: {title: Painting, folders: [painting],
          images: 50416, test_images: 21850, counts_confirmed: false}
    qdr: {title: Quickdraw, folders: [quickdraw],
          images: 120750, test_images: 51750, counts_confirmed: false}
    rel: {title: Real, folders: [real],
          images: 120906, test_images: 52041, counts_confirmed: false}
    skt: {title: Sketch, folders: [sketch],
          images: 48212, test_images: 20916, counts_confirmed: false}
  sources:  # The cleaned version.
    - url: http://csr.bu.edu/ftp/visda/2019/multi-source/{name}
      files:
        domainnet/txt/clipart_train.txt: null
        domainnet/txt/clipart_test.txt: null
        groundtruth/clipart.zip: "md5:cd0d8f2d77a4e181449b78ed62bccf1e"
      domains: [clp]
    - url: http://csr.bu.edu/ftp/visda/2019/multi-source/{name}
      files:
        domainnet/txt/infograph_train.txt: null
        domainnet/txt/infograph_test.txt: null
        infograph.zip: "md5:720380b86f9e6ab4805bb38b6bd135f8"
      domains: [inf]
    - url: http://csr.bu.edu/ftp/visda/2019/multi-source/{name}
      files:
        domainnet/txt/painting_train.txt: null
        domainnet/txt/painting_test.txt: null
        groundtruth/painting.zip: "md5:1ae32cdb4f98fe7ab5eb0a351768abfd"
      domains: [pnt]
    - url: http://csr.bu.edu/ftp/visda/2019/multi-source/{name}
      files:
        domainnet/txt/quickdraw_train.txt: null
        domainnet/txt/quickdraw_test.txt: null
        quickdraw.zip: "md5:bdc1b6f09f277da1a263389efe0c7a66"
      domains: [qdr]
    - url: http://csr.bu.edu/ftp/visda/2019/multi-source/{name}
      files:
        domainnet/txt/real_train.txt: null
        domainnet/txt/real_test.txt: null
        real.zip: "md5:dcc47055e8935767784b7162e7c7cca6"
      domains: [rel]
    - url: http://csr.bu.edu/ftp/visda/2019/multi-source/{name}
      files:
        domainnet/txt/sketch_train.txt: null
        domainnet/txt/sketch_test.txt: null
        sketch.zip: "md5:658d8009644040ff7ce30bb2e820850f"
      domains: [skt]

birds31:
  title: Birds-31
  terms: CUB-200-2011, NABirds and iNaturalist-2017 are each for non-commercial research.
  layout: listed
  tasks: [C-I, I-C, I-N, N-I, C-N, N-C]
  classes: [
    Aphelocoma_coerulescens, Bombycilla_garrulus, Cardellina_canadensis, Cepphus_columba,
    Chlidonias_niger, Coccyzus_erythropthalmus, Corvus_ossifragus, Empidonax_minimus,
    Euphagus_carolinus, Gavia_pacifica, Geothlypis_philadelphia, Icteria_virens,
    Nucifraga_columbiana, Oreothlypis_peregrina, Parkesia_motacilla, Parkesia_noveboracensis,
    Passerina_amoena, Pinicola_enucleator, Pipilo_chlorurus, Protonotaria_citrea, Riparia_riparia,
    Setophaga_caerulescens, Setophaga_castanea, Setophaga_citrina, Setophaga_discolor,
    Spizella_breweri, Spizella_pallida, Troglodytes_hiemalis, Vermivora_cyanoptera,
    Vireo_flavifrons, Vireo_solitarius]
  lists_url: https://raw.githubusercontent.com/astuti/ILA-DA/16826cc710ceeba208b511b5e08097782655936d/dataset_path/
  domains:
    C:
      title: CUB-200-2011
      images: 1848
      file_list: {name: bird31_cub2011.txt, digest: "09a5c840620d5fec"}
    I:
      title: iNaturalist-2017
      images: 2857
      file_list: {name: bird31_ina_list_2017.txt, digest: "56f5213b26e27946"}
    N:
      title: NABirds
      images: 2988
      file_list: {name: bird31_nabirds_list.txt, digest: "d176591284cb65b6"}
  sources:
    - url: https://data.caltech.edu/records/65de6-vp158/files/{name}
      files: {CUB_200_2011.tgz: "md5:97eceeb196236b17998738112f37df78"}
      domains: [C]
    - url: https://s3.amazonaws.com/fast-ai-imageclas/{name}
      files: {CUB_200_2011.tgz: null}
      domains: [C]
    - url: https://ml-inat-competition-datasets.s3.amazonaws.com/2017/{name}
      files: {train_val_images.tar.gz: "md5:7c784ea5e424efaec655bd392f87301f"}
      domains: [I]
      by_hand: it is 186 GB
    - url: https://dl.allaboutbirds.org/nabirds
      files: {nabirds.tar.gz: "md5:df21a9e4db349a14e2b08adfd45873bd"}
      domains: [N]
      by_hand: you must accept its terms
