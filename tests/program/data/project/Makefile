CC = gcc

app: app.o libwork.so
	$(CC) -s -o $@ app.o -L. -lwork -Wl,-rpath,.

libwork.so: lib/work.c
	mkdir -p out && cd out && $(CC) -O2 -fPIC -shared -o ../$@ ../lib/work.c
